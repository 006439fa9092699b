"""The ways of putting a case to a model: straight to Ollama, or through the daemon."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx
from calling_cases import Call, Case, Json
from calling_replies import Gate, Replies

ROOT = Path(__file__).resolve().parents[2]
# Room to load a tool or to correct a call, and then to make it.
MAX_ROUNDS = 3


@dataclass(frozen=True)
class Setup:
    replies: Replies
    binary: Path
    model: str
    max_tokens: int

    def request(self, case: Case, context: int) -> Json:
        return {
            "model": self.model,
            "messages": [{"role": "user", "content": case.query}],
            "options": {"temperature": 0, "num_ctx": context, "num_predict": self.max_tokens},
        }


@dataclass(frozen=True)
class Outcome:
    calls: list[Call]
    rounds: list[str]  # Ollama's replies, as streamed

    def text(self) -> str:
        chunks = _lines("\n".join(self.rounds))
        return "".join(chunk.get("message", {}).get("content", "") for chunk in chunks)

    def prompt_tokens(self) -> int:
        """Of the first round."""
        return int(_lines(self.rounds[0])[-1].get("prompt_eval_count", 0))


def _lines(text: str) -> list[Json]:
    return [json.loads(line) for line in text.split("\n") if line]


def ask_ollama(setup: Setup, case: Case, tools: list[Json], context: int) -> Outcome:
    """Declares the tools as they are, as a simple MCP bridge would."""
    declarations = [
        {
            "type": "function",
            "function": {
                "name": tool["name"],
                "description": tool.get("description", ""),
                "parameters": tool["inputSchema"],
            },
        }
        for tool in tools
    ]
    status, text = setup.replies.chat(setup.request(case, context) | {"tools": declarations})
    if status != 200:
        raise SystemExit(f"Ollama refused {case.id}: {text}")
    calls = [
        Call(call["function"]["name"], call["function"]["arguments"])
        for chunk in _lines(text)
        for call in chunk.get("message", {}).get("tool_calls", [])
    ]
    return Outcome(calls, [text])


def ask_daemon(setup: Setup, case: Case, tool_mode: str, context: int) -> Outcome:
    """The calls are those of the first round that reaches a server. Each case gets a new daemon,
    so that what it learns about the model in one does not change the next.
    """
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        log = home / "calls.jsonl"
        log.touch()
        with (
            Gate(setup.replies, is_over=lambda: bool(_recorded_calls(log))) as gate,
            _daemon(setup.binary, _write_config(home, case, tool_mode, log), gate.url) as http,
        ):
            reply = http.post("/api/chat", json=setup.request(case, context) | {"stream": False})
        if reply.is_error:
            raise SystemExit(f"the daemon failed on {case.id}: {reply.text}")
        return Outcome(_recorded_calls(log), gate.rounds)


def _recorded_calls(log: Path) -> list[Call]:
    return [
        Call(message["params"]["name"], message["params"].get("arguments", {}))
        for message in _lines(log.read_text())
        if message.get("method") == "tools/call"
    ]


def _write_config(home: Path, case: Case, tool_mode: str, log: Path) -> Path:
    lines = ["[chat]", f'tool_mode = "{tool_mode}"', f"max_rounds = {MAX_ROUNDS}"]
    for name, tools in case.servers.items():
        catalog = home / f"{name}.json"
        catalog.write_text(json.dumps({"tools": tools}))
        args = [ROOT / "tests/e2e/servers/scripted.py", "--catalog", catalog, "--log", log]
        lines += [
            f"[servers.{name}]",
            f"command = {json.dumps(sys.executable)}",
            f"args = {json.dumps([str(arg) for arg in args])}",
            'allow = ["*"]',
        ]
    config = home / "config.toml"
    config.write_text("\n".join(lines))
    return config


@contextlib.contextmanager
def _daemon(binary: Path, config: Path, ollama_url: str) -> Iterator[httpx.Client]:
    flags = ["--config", str(config), "--listen", "127.0.0.1:0", "--ollama-url", ollama_url]
    env = os.environ | {"XDG_STATE_HOME": str(config.parent), "LOG_LEVEL": "info"}
    with subprocess.Popen([binary, "serve", *flags], env=env, stderr=subprocess.PIPE) as process:
        try:
            url = _announced_url(process)
            with httpx.Client(base_url=url, timeout=None, trust_env=False) as http:
                _wait_for_servers(http)
                yield http
        finally:
            process.terminate()
            process.communicate()


def _announced_url(process: subprocess.Popen[bytes]) -> str:
    said = ""
    for line in process.stderr or ():
        said += line.decode()
        if found := re.search(r"listening on (http://\S+:\d+)", said):
            return found[1]
    raise SystemExit(f"the daemon did not start:\n{said}")


def _wait_for_servers(http: httpx.Client) -> None:
    """A chat would go on without the servers that are slow to start."""
    deadline = time.monotonic() + 120
    while late := [s for s in http.get("/mcpd/status").json()["servers"] if s["state"] != "ready"]:
        if time.monotonic() > deadline:
            raise SystemExit(f"these servers did not start: {late}")
        time.sleep(0.5)
