"""The scripted server over Streamable HTTP, on a thread of the test itself."""

import contextlib
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .scripted import Server, parse_options


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.message = json.loads(raw or "{}")
        with contextlib.suppress(ConnectionError):
            self.server.owner.answer(self)

    do_GET = do_POST = do_DELETE = answer

    def begin(self, status, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()

    def begin_events(self, headers=None):
        self.begin(200, {"Content-Type": "text/event-stream", **(headers or {})})

    def event(self, line):
        self.wfile.write(b"data: " + line + b"\n\n")

    def log_message(self, *_):
        pass


class ScriptedHttp:
    """Takes the options of scripted.py. `interfere` sees each request first, and returns whether
    it has dealt with it."""

    def __init__(self, *options, tls=None):
        self.mcp = Server(parse_options([str(option) for option in options]))
        self.requests = []  # (HTTP method, headers, message)
        self.sessions = set()
        self.interfere = lambda handler: False
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.owner = self
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server.server_port}/mcp"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def received(self, method):
        return [message for _, _, message in self.requests if message.get("method") == method]

    def answer(self, handler):
        message, headers = handler.message, {}
        self.requests.append((handler.command, handler.headers, message))
        if self.interfere(handler):
            return None
        if message.get("method") == "initialize":
            headers["Mcp-Session-Id"] = uuid.uuid4().hex
            self.sessions.add(headers["Mcp-Session-Id"])
        elif not self.mcp.options.modern and handler.headers["Mcp-Session-Id"] not in self.sessions:
            return handler.begin(404)
        if handler.command != "POST":
            return handler.begin(405)
        if "id" in message and "method" in message:
            handler.begin_events(headers)
        else:
            handler.begin(202)
        return self.mcp.receive(message, handler.event)

    def stop(self):
        self.server.shutdown()
        self.server.server_close()
