"""What the evaluations of the tool list share: a daemon in front of catalog files."""

import contextlib
import hashlib
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx

from harness.daemon import Daemon
from harness.real_ollama import RealOllama
from harness.scripted_ollama import ScriptedOllama

Json = dict[str, Any]
CONTEXT = 4096


@contextlib.contextmanager
def ollama_with(name: str, weights: Path, **settings: Any) -> Iterator[str]:
    """The address of a real Ollama that has imported a Hugging Face folder as `name`."""
    with tempfile.TemporaryDirectory() as home:
        ollama = RealOllama(Path(home))
        try:
            files = {}
            for file in [
                *weights.glob("[!.]*/config.json"),
                *weights.glob("*.json"),
                *weights.glob("*.safetensors"),
            ]:
                content = file.read_bytes()
                digest = "sha256:" + hashlib.sha256(content).hexdigest()
                ollama.http.post(f"/api/blobs/{digest}", content=content).raise_for_status()
                files[str(file.relative_to(weights))] = digest
            body = {"model": name, "files": files, "parameters": {"num_thread": 1}, **settings}
            ollama.http.post("/api/create", json=body | {"stream": False}).raise_for_status()
            yield ollama.url
        finally:
            ollama.stop()


class Upstream(ScriptedOllama):
    """Scripts the chats, and passes the routes in `relayed` on to a real Ollama."""

    def __init__(self, real_url: str, relayed: set[str]) -> None:
        super().__init__()
        self.context = CONTEXT
        self.real = httpx.Client(base_url=real_url, timeout=1800, trust_env=False)
        self.relayed = relayed

    def answer(self, handler: Any, raw: bytes) -> None:
        if handler.path in self.relayed:
            reply = self.real.request(handler.command, handler.path, content=raw)
            handler.reply(reply.status_code, reply.content)
        else:
            super().answer(handler, raw)


def tools_in(catalog: Path) -> list[Json]:
    listed = json.loads(catalog.read_text())
    return list(listed["tools"] if isinstance(listed, dict) else listed)


@contextlib.contextmanager
def serving(upstream: Upstream, config: str) -> Iterator[Daemon]:
    """A daemon that remembers nothing between chats."""
    with tempfile.TemporaryDirectory() as home:
        daemon = Daemon(Path(home), upstream.url, '[chat]\nmemory = "off"\n' + config)

        try:
            daemon.http.timeout = upstream.real.timeout
            yield daemon
        finally:
            daemon.stop()
            upstream.stop()
