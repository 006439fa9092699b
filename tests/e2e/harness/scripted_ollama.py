"""Stand-ins for Ollama: one that plays a script, and one that records a real one's requests."""

import contextlib
import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import httpx


def text(content, **message):
    return {"message": {"role": "assistant", "content": content, **message}, "done": False}


def calls(*pairs):
    """A chunk with a call for each (name, arguments)."""
    functions = [{"index": i, "name": n, "arguments": a} for i, (n, a) in enumerate(pairs)]
    return text("", tool_calls=[{"id": f"call_{f['index']}", "function": f} for f in functions])


def done(**fields):
    return {**text(""), "done": True, "done_reason": "stop", "eval_count": 1, **fields}


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        owner = self.server.owner
        owner.requests.append((self.path, self.headers, raw))
        with contextlib.suppress(ConnectionError):
            owner.answer(self, raw)

    do_GET = do_POST = do_HEAD = do_DELETE = answer

    def reply(self, status, body, content_type="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def stream(self, pieces):
        self.send_response(200)
        self.send_header("Content-Type", "application/x-ndjson")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in pieces:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass


class _StandIn:
    def __init__(self):
        self.requests = []  # (path, headers, body)
        self.server = _Server(("127.0.0.1", 0), _Handler)
        self.server.owner = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    @property
    def chats(self):
        """The bodies sent to /api/chat, loads aside."""
        bodies = [json.loads(raw) for path, _, raw in self.requests if path == "/api/chat"]
        return [body for body in bodies if body.get("messages")]

    def stop(self) -> None:
        self.server.shutdown()
        self.server.server_close()


class Recorder(_StandIn):
    """Passes requests on to `target`, and each whole reply back."""

    def __init__(self, target):
        self.target = target
        super().__init__()

    def answer(self, handler, raw):
        reply = httpx.request(handler.command, self.target + handler.path, content=raw, timeout=600)
        handler.reply(reply.status_code, reply.content, reply.headers.get("Content-Type", ""))


class ScriptedOllama(_StandIn):
    """Serves the model "m". Set `script` to a function of the chat's body that returns or yields
    chunks (dicts, or raw bytes), or returns (status, body). Raising ConnectionError cuts the line.
    """

    def __init__(self) -> None:
        self.script: Callable[[Any], Any] = lambda body: [text("Hello"), done()]
        self.capabilities = ["completion", "tools"]
        self.context = 32768
        super().__init__()

    def answer(self, handler: _Handler, raw: bytes) -> None:
        handler.close_connection = True  # unless the script ends well
        model = {"name": "m:latest", "digest": "1", "context_length": self.context}
        body = json.loads(raw) if handler.path == "/api/chat" else {}
        if body.get("messages"):
            self._play(handler, self.script(body))
        elif handler.path == "/api/show":
            handler.reply(200, json.dumps({"capabilities": self.capabilities}).encode())
        else:
            handler.reply(200, json.dumps({"models": [model], "version": "0.24.0"}).encode())
        handler.close_connection = False

    @staticmethod
    def _play(handler: Any, reply: Any) -> None:
        if isinstance(reply, tuple):
            return handler.reply(reply[0], json.dumps(reply[1]).encode())
        head = {"model": "m", "created_at": "2026-01-01T00:00:00Z"}
        return handler.stream(
            chunk if isinstance(chunk, bytes) else json.dumps(head | chunk).encode() + b"\n"
            for chunk in reply
        )
