"""The two ends of a chat: a scripted Ollama and a client. They share one event loop and clock."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from typing import Any

from tool_server import RESULT

# A question that holds one of these picks the script. Any other gets a short reply in one write.
CALL = "Use a tool."
TRICKLE = "One token at a time."
SLICE = 1 << 16


def line(content: str, done: bool = False, **message: Any) -> bytes:
    fields = {
        "model": "m",
        "created_at": "2026-01-01T00:00:00.123456789Z",
        "message": {"role": "assistant", "content": content, **message},
        "done": done,
    }
    if done:
        fields |= {"done_reason": "stop", "prompt_eval_count": 700, "eval_count": 8}
    return json.dumps(fields, separators=(",", ":")).encode() + b"\n"


def chunk(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data)


HEAD = (
    b"HTTP/1.1 200 OK\r\nContent-Type: application/x-ndjson\r\nTransfer-Encoding: chunked\r\n\r\n"
)
WORD = " word"
TOKEN = chunk(line(WORD))
END = chunk(line("", done=True)) + chunk(b"")


def tool_call(body: bytes) -> bytes:
    # The bridge puts the server's name in front.
    name = "city.get_weather" if b'"city.get_weather"' in body else "get_weather"
    function = {"index": 0, "name": name, "arguments": {"city": "Paris"}}
    return chunk(line("", tool_calls=[{"id": "call_1", "function": function}]))


def content_length(head: bytes) -> int:
    return int(head.lower().partition(b"content-length:")[2].partition(b"\r")[0] or 0)


class Upstream:
    def __init__(self) -> None:
        self.context = 4096
        # The connections that were asked to TRICKLE. Whoever takes one writes its TOKENs and END.
        self.trickling: asyncio.Queue[asyncio.StreamWriter] = asyncio.Queue()

    async def start(self) -> None:
        self.server = await asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=2048)
        self.port = self.server.sockets[0].getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(EOFError, ConnectionError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                size = content_length(head)
                start = await reader.readexactly(min(size, SLICE))
                for offset in range(SLICE, size, SLICE):
                    await reader.readexactly(min(size - offset, SLICE))
                self._answer(head.split()[1], start, writer)

    def _answer(self, path: bytes, body: bytes, writer: asyncio.StreamWriter) -> None:
        if path != b"/api/chat" or b'"messages"' not in body:
            writer.write(HEAD + chunk(self._about_the_model()) + chunk(b""))
        elif TRICKLE.encode() in body:
            writer.write(HEAD + TOKEN)
            self.trickling.put_nowait(writer)
        elif CALL.encode() in body and RESULT.encode() not in body:
            writer.write(HEAD + tool_call(body) + END)
        else:
            writer.write(HEAD + TOKEN * 8 + END)

    def _about_the_model(self) -> bytes:
        """Serves for /api/show, /api/ps, /api/tags and a load request alike."""
        model = {"name": "m:latest", "digest": "1", "context_length": self.context}
        about = {"models": [model], "capabilities": ["completion", "tools", "vision"]}
        return json.dumps(about).encode()


def request(messages: list[dict[str, Any]], model: str = "m", **fields: Any) -> bytes:
    body = json.dumps({"model": model, "messages": messages, "stream": True, **fields}).encode()
    head = b"POST /api/chat HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    return head + b"Content-Length: %d\r\n\r\n" % len(body) + body


def user(text: str, **fields: Any) -> dict[str, Any]:
    return {"role": "user", "content": text, **fields}


class Client:
    """One kept-alive connection."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader = reader
        self.writer = writer

    @classmethod
    async def connect(cls, port: int) -> "Client":
        return cls(*await asyncio.open_connection("127.0.0.1", port))

    def close(self) -> None:
        self.writer.close()

    async def stream(self, request: bytes) -> AsyncIterator[bytes]:
        for offset in range(0, len(request), SLICE):
            self.writer.write(request[offset : offset + SLICE])
            await self.writer.drain()
            if offset:
                await asyncio.sleep(0)  # a large request must not hold up the other clients
        head = await self.reader.readuntil(b"\r\n\r\n")
        assert b"chunked" in head, head + await self.reader.read(1000)
        while size := int(await self.reader.readline(), 16):
            yield (await self.reader.readexactly(size + 2))[:-2]
        await self.reader.readline()

    async def chat(self, request: bytes) -> None:
        reply = b"".join([piece async for piece in self.stream(request)])
        assert reply.count(WORD.encode()) == 8, reply
