"""Ollama behind a store of its chat replies, so that no reply is generated twice."""

import hashlib
import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx
from calling_cases import Json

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


class Gate(ThreadingHTTPServer):
    """The daemon's upstream for one case. Once `is_over`, it ends the turn with a stock answer:
    what the model would say about a result is not scored.
    """

    def __init__(self, replies: Replies, is_over: Callable[[], bool]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies = replies
        self.is_over = is_over
        self.rounds: list[str] = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, method: str, path: str, body: bytes) -> tuple[int, str]:
        request = json.loads(body) if path == "/api/chat" else {}
        if not request.get("messages"):
            reply = self.replies.ollama.request(method, path, content=body)
            return reply.status_code, reply.text
        if self.is_over():
            return 200, json.dumps({"message": {"content": "Done."}, "done": True}) + "\n"
        status, text = self.replies.chat(request)
        self.rounds.append(text)
        return status, text

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Gate

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, text = self.server.answer(self.command, self.path, body)
        self.send_response(status)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST

    def log_message(self, format: str, *args: Any) -> None:
        pass
