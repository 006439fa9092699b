"""Ollama behind a store of its chat replies, so that no reply is generated twice."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx
from catalogs import Json, Upstream

# What decides a reply at temperature 0, beside the model.
DECIDING_FIELDS = ("messages", "tools", "options", "format", "think")


class Replies:
    """Keeps each request and its reply as a file in `folder`."""

    def __init__(self, ollama_url: str, folder: Path) -> None:
        self.ollama = httpx.Client(base_url=ollama_url, timeout=None, trust_env=False)
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def chat(self, request: Json) -> tuple[int, str]:
        """The status and body of /api/chat. Errors are not kept."""
        key = [self._digest(request["model"]), *map(request.get, DECIDING_FIELDS)]
        name = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:16]
        file = self.folder / f"{name}.json"
        if not file.exists():
            reply = self.ollama.post("/api/chat", json=request | {"stream": True})
            if reply.is_error:
                return reply.status_code, reply.text
            draft = file.with_suffix(".part")
            draft.write_text(json.dumps({"request": request, "reply": reply.text}))
            draft.rename(file)
        return 200, json.loads(file.read_text())["reply"]

    def _digest(self, name: str) -> str:
        for model in self.ollama.get("/api/tags").raise_for_status().json()["models"]:
            if model["name"] in (name, f"{name}:latest"):
                return str(model["digest"])
        raise SystemExit(f"Ollama has no model named {name}")


class Gate(Upstream):
    """The daemon's upstream for one case. Once `is_over`, it ends the turn with a scripted answer:
    what the model would say about a result is not scored.
    """

    def __init__(self, replies: Replies, is_over: Callable[[], bool]) -> None:
        super().__init__(
            str(replies.ollama.base_url), {"/api/show", "/api/ps", "/api/tags", "/api/chat"}
        )
        self.replies = replies
        self.is_over = is_over
        self.rounds: list[str] = []

    def answer(self, handler: Any, raw: bytes) -> None:
        request = json.loads(raw) if handler.path == "/api/chat" else {}
        if not request.get("messages"):
            super().answer(handler, raw)
        elif self.is_over():
            self._play(handler, self.script(request))
        else:
            status, text = self.replies.chat(request)
            self.rounds.append(text)
            handler.reply(status, text.encode())
