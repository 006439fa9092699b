"""Starts each program on loopback, with its defaults, and reads what it uses. Linux only."""

import asyncio
import contextlib
import ctypes
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path

NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr; user {user};
events {{ worker_connections 4096; }}
http {{
  access_log off; keepalive_requests 1000000; client_max_body_size 0;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
  scgi_temp_path .;
  upstream ollama {{ server {upstream}; keepalive 32; keepalive_requests 1000000; }}
  server {{
    listen 127.0.0.1:{port};
    location / {{
      proxy_pass http://ollama; proxy_http_version 1.1; proxy_set_header Connection "";
      proxy_buffering off; proxy_request_buffering off;
    }}
  }}
}}
"""

# The bridge has no setting that stops it from asking for updates.
BRIDGE_LAUNCHER = """
import ollama_mcp_bridge.utils as utils
async def do_not_check(version, print_message=False): return version
utils.check_for_updates = do_not_check
from ollama_mcp_bridge.main import main
main()
"""

# Gets a folder with servers.json in it, a port and Ollama's URL.
Command = Callable[[Path, int, str], list[str]]


def nginx(folder: Path, port: int, ollama: str) -> list[str]:
    config = folder / "nginx.conf"
    upstream, user = ollama.removeprefix("http://"), f"{folder.owner()} {folder.group()}"
    config.write_text(NGINX_CONFIG.format(port=port, upstream=upstream, user=user))
    return ["nginx", "-e", "stderr", "-p", str(folder), "-c", str(config)]


def bridge(folder: Path, port: int, ollama: str) -> list[str]:
    flags = ["--config", str(folder / "servers.json"), "--ollama-url", ollama]
    flags.append("--max-tool-rounds=10")  # or a real model could call tools for ever
    return [sys.executable, "-c", BRIDGE_LAUNCHER, "--host=127.0.0.1", f"--port={port}", *flags]


def daemon(binary: Path) -> Command:
    def command(folder: Path, port: int, ollama: str) -> list[str]:
        flags = ["--config", str(folder / "servers.json"), "--ollama-url", ollama]
        return [str(binary), "serve", "--listen", f"127.0.0.1:{port}", *flags]

    return command


def kibibytes(pid: int, kind: str) -> int:
    return int(Path(f"/proc/{pid}/smaps_rollup").read_text().partition(f"{kind}:")[2].split()[0])


@dataclass
class Proxy:
    pid: int
    port: int
    folder: Path
    start_seconds: float

    def cpu_seconds(self) -> float:
        """Of all its threads, in user and kernel mode, without its children."""
        clock = ctypes.c_int()
        assert ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock)) == 0
        return time.clock_gettime(clock.value)

    def resident_mib(self) -> float:
        """With what its own helper processes, such as the daemon's watcher, hold privately."""
        total = kibibytes(self.pid, "Rss")
        for child in Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split():
            if b"tool_server" not in Path(f"/proc/{child}/cmdline").read_bytes():
                total += kibibytes(int(child), "Anonymous")
        return total / 1024

    def tool_calls(self) -> int:
        tally = self.folder / "calls"
        return tally.stat().st_size if tally.exists() else 0


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_until_listening(process: subprocess.Popen[bytes], port: int) -> float:
    while True:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return time.perf_counter()
        assert process.poll() is None, "it ended before it listened"
        time.sleep(0.0002)


@contextlib.asynccontextmanager
async def running(command: Command, ollama: str, tools: int = 10) -> AsyncIterator[Proxy]:
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        script = Path(__file__).with_name("tool_server.py")
        server = {"command": sys.executable, "args": [str(script), str(tools), f"{name}/calls"]}
        (folder / "servers.json").write_text(json.dumps({"mcpServers": {"city": server}}))
        arguments = command(folder, port, ollama)
        with (folder / "log").open("w") as log:
            began = time.perf_counter()
            process = subprocess.Popen(
                arguments, env={"PATH": os.environ["PATH"], "HOME": name}, stdout=log, stderr=log
            )
        try:
            ready = await asyncio.to_thread(wait_until_listening, process, port)
            yield Proxy(process.pid, port, folder, ready - began)
        except Exception as error:
            error.add_note(f"The log of {arguments[0]}:\n{(folder / 'log').read_text()[-3000:]}")
            raise
        finally:
            process.terminate()
            await asyncio.to_thread(process.wait)
