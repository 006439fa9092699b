"""Runs mixed chats, faults and reloads through one daemon, and checks that nothing piles up."""

import argparse
import asyncio
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ends import Client, content_length
from mix import Model, play
from proxies import free_port

TESTS = Path(__file__).resolve().parents[1]
AT_ONCE = 16
SAMPLES = 10
CHATS_PER_RELOAD = 500
CHAT_SECONDS = 120

# Small, so that the stores fill early and are pruned for most of the run.
MEMORY_MIB = 8
# The database, its write-ahead log, and four audit files.
MAX_STATE_MIB = MEMORY_MIB + 8 + 4 * 10 + 2
# Three stdio servers and the watcher.
MAX_CHILDREN = 4
# Up to 32 idle connections to each of Ollama and the remote server, and the daemon's own.
MAX_DESCRIPTORS = 100
MAX_GROWTH_MIB = 2

REMOTE_SERVER = """
import sys
from servers.scripted_http import ScriptedHttp
print(ScriptedHttp("--tools", "progress").url, flush=True)
sys.stdin.read()
"""


def stdio_server(name: str, script: str, *args: str) -> str:
    arguments = json.dumps(["-S", str(TESTS / script), *args])
    return f"[servers.{name}]\ncommand = {json.dumps(sys.executable)}\nargs = {arguments}\n"


def config(version: int, remote_url: str) -> str:
    """From one version to the next, servers come, go and restart, and Ollama's client is new."""
    if version % 10 == 9:
        return "[broken"
    scripted = "e2e/servers/scripted.py"
    box = ["--tools=echo,write,big,sleep", f"--instructions=Version {version // 3}."]
    too_many_to_send = stdio_server("cities", "benchmark/tool_server.py", "200", os.devnull)
    return f"""
        [ollama]
        headers = {{ X-Version = "{version}" }}
        [state]
        memory_megabytes = {MEMORY_MIB}
        [models.prompted]
        tool_mode = "prompt"
        [models.forgetful]
        memory = "ram"
        [servers.remote]
        url = "{remote_url}"
        {stdio_server("box", scripted, *box)}
        {stdio_server("frail", scripted, "--tools=fail,crash", f"--instructions={version}")}
        {too_many_to_send if version % 2 else ""}
    """


@dataclass
class Sample:
    resident_mib: float
    descriptors: int
    children: int
    state_mib: float

    @classmethod
    def of(cls, pid: int, state: Path) -> "Sample":
        process = Path(f"/proc/{pid}")
        resident_kib = int((process / "status").read_text().partition("VmRSS:")[2].split()[0])
        children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split()
        state_bytes = sum(file.stat().st_size for file in state.rglob("*") if file.is_file())
        descriptors = len(os.listdir(process / "fd"))
        return cls(resident_kib / 1024, descriptors, len(children), state_bytes / 2**20)


class Soak:
    def __init__(self, binary: str, folder: Path, ollama_url: str, remote_url: str) -> None:
        self.folder, self.remote_url, self.port = folder, remote_url, free_port()
        self.kinds: Counter[str] = Counter()
        self.requests = self.reloads = 0
        flags = ["--config", str(self.write_config()), "--ollama-url", ollama_url]
        with (folder / "log").open("w") as log:
            self.daemon = subprocess.Popen(
                [binary, "serve", "--listen", f"127.0.0.1:{self.port}", *flags],
                env={"PATH": os.environ["PATH"], "HOME": str(folder)},
                stderr=log,
            )

    def write_config(self) -> Path:
        draft = self.folder / "draft"
        draft.write_text(config(self.reloads, self.remote_url))
        return draft.replace(self.folder / "config.toml")

    async def status(self) -> Any:
        with contextlib.closing(await Client.connect(self.port)) as client:
            client.writer.write(b"GET /mcpd/status HTTP/1.1\r\nHost: localhost\r\n\r\n")
            head = await client.reader.readuntil(b"\r\n\r\n")
            return json.loads(await client.reader.readexactly(content_length(head)))

    async def until_at_rest(self) -> None:
        """No turn and no connection is left, but for the one that asks."""
        async with asyncio.timeout(CHAT_SECONDS):
            while True:
                await asyncio.sleep(1)
                status = await self.status()
                assert not status["storage_error"], status["storage_error"]
                if (status["turns"]["active"], status["connections"]) == (0, 1):
                    return

    async def work(self, numbers: Iterator[int]) -> None:
        for number in numbers:
            if number % CHATS_PER_RELOAD == CHATS_PER_RELOAD // 2:
                self.reloads += 1
                self.write_config()
                self.daemon.send_signal(signal.SIGHUP)
            async with asyncio.timeout(CHAT_SECONDS):
                kind, requests = await play(number, self.port, self.folder / "written")
            self.kinds[kind] += 1
            self.requests += requests

    async def run(self, chats: int) -> list[Sample]:
        await self.until_at_rest()
        print("| Chats | Seconds | Resident MiB | Descriptors | Children | State MiB |")
        print("|---|---|---|---|---|---|")
        samples, start = [], time.monotonic()
        for part in range(SAMPLES):
            numbers = iter(range(chats * part // SAMPLES, chats * (part + 1) // SAMPLES))
            await asyncio.gather(*(self.work(numbers) for _ in range(AT_ONCE)))
            await self.until_at_rest()
            sample = Sample.of(self.daemon.pid, self.folder / ".local/state/ollama-mcpd")
            samples.append(sample)
            print(
                f"| {self.kinds.total():,} | {time.monotonic() - start:.0f} "
                f"| {sample.resident_mib:.1f} | {sample.descriptors} | {sample.children} "
                f"| {sample.state_mib:.1f} |",
                flush=True,
            )
        print(f"\n{self.requests:,} requests, {self.reloads} reloads, {dict(self.kinds)}")
        return samples

    def check(self, samples: list[Sample]) -> None:
        written = (self.folder / "written").read_text().split()
        assert len(written) == len(set(written)) == self.kinds["approved"]
        for sample in samples:
            assert sample.descriptors <= MAX_DESCRIPTORS, sample
            assert sample.children <= MAX_CHILDREN, sample
            assert sample.state_mib <= MAX_STATE_MIB, sample
        first_half_peak = max(sample.resident_mib for sample in samples[: SAMPLES // 2])
        assert samples[-1].resident_mib <= first_half_peak + MAX_GROWTH_MIB, "memory keeps growing"


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--chats", type=int, default=100_000)
    parser.add_argument("--minutes", type=int, default=30, help="give up after this long")
    options = parser.parse_args()

    model = Model()
    await model.start()
    pipe = subprocess.PIPE
    command = [sys.executable, "-c", REMOTE_SERVER]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=TESTS / "e2e", stdin=pipe, stdout=pipe, text=True) as remote,
    ):
        assert remote.stdout
        soak = Soak(options.binary, Path(folder), model.url, remote.stdout.readline().strip())
        try:
            async with asyncio.timeout(60 * options.minutes):
                soak.check(await soak.run(options.chats))
        except Exception:
            print(Path(folder, "log").read_text()[-3000:], file=sys.stderr)
            raise
        finally:
            soak.daemon.terminate()
            exit_code = await asyncio.to_thread(soak.daemon.wait)
    assert exit_code == 0


if __name__ == "__main__":
    asyncio.run(main())
