"""The kinds of chat in the soak, and the model that plays along. Each chat checks its replies."""

import asyncio
import contextlib
import json
import random
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from ends import END, HEAD, TOKEN, Client, Upstream, chunk, content_length, line, user

Json = dict[str, Any]
Call = tuple[str, Json]

PATHS = ["/api/chat", "/v1/chat/completions", "/v1/responses", "/v1/messages"]
# The soak's config puts one in prompt mode, and keeps another's memory in RAM.
MODELS = ["m", "m", "prompted", "forgetful"]
FAULTS = ["reset", "cut", "error", "refusal"]


class Model(Upstream):
    """The user's message is a plan: the calls to make, one a round, and a fault to end with.
    Its answer says how many results it has seen in the whole chat."""

    def _answer(self, path: bytes, body: bytes, writer: asyncio.StreamWriter) -> None:
        messages = json.loads(body).get("messages") if path == b"/api/chat" else None
        if not messages:
            return super()._answer(b"/api/show", body, writer)
        asked = max(i for i, m in enumerate(messages) if m["content"].startswith('{"id"'))
        plan = json.loads(messages[asked]["content"])
        step = sum(message["role"] == "assistant" for message in messages[asked:])
        if step < len(plan["calls"]):
            writer.write(HEAD + self._call(plan["calls"][step], b'"tools":[' in body) + END)
        elif plan["fault"]:
            self._fail(plan["fault"], writer)
        else:
            seen = sum(
                message["content"].count("mark-") for message in messages if is_result(message)
            )
            writer.write(HEAD + TOKEN * 8 + chunk(line(f" seen-{seen}.")) + END)

    @staticmethod
    def _call(call: Call, native: bool) -> bytes:
        function = {"name": call[0], "arguments": call[1]}
        if native:
            return chunk(line("", tool_calls=[{"function": function}]))
        return chunk(line(f"<tool_call>{json.dumps(function)}</tool_call>"))

    @staticmethod
    def _fail(fault: str, writer: asyncio.StreamWriter) -> None:
        match fault:
            case "stall":
                writer.write(HEAD + TOKEN)
            case "error":
                writer.write(HEAD + TOKEN + chunk(b'{"error": "out of memory"}\n') + chunk(b""))
            case "refusal":
                writer.write(b'HTTP/1.1 503 Busy\r\nContent-Length: 16\r\n\r\n{"error":"busy"}')
            case "cut":
                writer.write(HEAD + TOKEN + TOKEN[:40])
                writer.close()
            case "reset":
                writer.transport.abort()


def is_result(message: Json) -> bool:
    """In prompt mode a result comes as the user's."""
    return message["role"] in ("tool", "user") and not message["content"].startswith('{"id"')


class Chat:
    """One conversation, on a connection of its own. Its number decides everything about it."""

    def __init__(self, number: int, client: Client, written: Path) -> None:
        self.number, self.client, self.written = number, client, written
        self.random = random.Random(number)
        self.model = self.random.choice(MODELS)
        self.requests = 0

    def plan(self, *calls: Call, fault: str = "") -> Json:
        return user(json.dumps({"id": self.number, "calls": calls, "fault": fault}))

    def echo(self) -> Call:
        return "echo", {"text": f"mark-{self.number} " + "x" * self.random.randrange(500)}

    def send(self, path: str, messages: list[Json], stream: bool) -> None:
        key = "input" if path == "/v1/responses" else "messages"
        fields = {"model": self.model, key: messages, "stream": stream, "max_tokens": 99}
        self.send_bytes(path, json.dumps(fields).encode())

    def send_bytes(self, path: str, body: bytes, missing: int = 0) -> None:
        self.requests += 1
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body) + missing}"
        self.client.writer.write(f"{head}\r\n\r\n".encode() + body)

    async def receive(self) -> str:
        reader = self.client.reader
        head = await reader.readuntil(b"\r\n\r\n")
        if b"chunked" not in head:
            return (await reader.readexactly(content_length(head))).decode()
        body = b""
        while size := int(await reader.readline(), 16):
            body += (await reader.readexactly(size + 2))[:-2]
        await reader.readline()
        return body.decode()

    async def ask(self, message: Json, expected: str) -> None:
        """Through any API, streamed or not."""
        self.send(self.random.choice(PATHS), [message], self.random.random() < 0.7)
        reply = await self.receive()
        assert expected in reply, reply

    async def go_on(self, history: list[Json], expected: str) -> list[Json]:
        self.send("/api/chat", history, stream=False)
        reply = await self.receive()
        assert expected in reply, reply
        return [*history, json.loads(reply)["message"]]


async def plain(chat: Chat) -> None:
    await chat.ask(chat.plan(), "seen-0.")


async def reads(chat: Chat) -> None:
    count = chat.random.randint(1, 3)
    await chat.ask(chat.plan(*(chat.echo() for _ in range(count))), f"seen-{count}.")


async def remembered(chat: Chat) -> None:
    history = await chat.go_on([chat.plan(chat.echo())], "seen-1.")
    await chat.go_on([*history, chat.plan()], "seen-1.")


async def approved(chat: Chat) -> None:
    write = ("write", {"path": str(chat.written), "text": f"mark-{chat.number}"})
    history = await chat.go_on([chat.plan(write)], "Approval needed")
    for _ in range(2):
        await chat.go_on([*history, user("yes")], "seen-1.")


async def unanswered(chat: Chat) -> None:
    write = ("write", {"path": str(chat.written), "text": "never"})
    await chat.ask(chat.plan(write), "Approval needed")


async def long_result(chat: Chat) -> None:
    await chat.ask(chat.plan(("big", {"size": chat.random.randrange(10_000, 200_000)})), "seen-0.")


async def remote_call(chat: Chat) -> None:
    await chat.ask(chat.plan(("progress", {})), "seen-0.")


async def bad_calls(chat: Chat) -> None:
    await chat.ask(chat.plan((f"unknown_{chat.number}", {}), ("echo", {})), "seen-0.")


async def relayed(chat: Chat) -> None:
    chat.send_bytes("/api/show", b"{}")
    assert "capabilities" in await chat.receive()


async def ollama_fails(chat: Chat) -> None:
    await chat.ask(chat.plan(chat.echo(), fault=chat.random.choice(FAULTS)), '"error"')


async def server_dies(chat: Chat) -> None:
    await chat.ask(chat.plan(("fail", {}), ("crash", {})), "seen-0.")


async def gone_in_reply(chat: Chat) -> None:
    chat.send(chat.random.choice(PATHS), [chat.plan(fault="stall")], stream=True)
    await chat.client.reader.readline()


async def gone_in_call(chat: Chat) -> None:
    chat.send("/api/chat", [chat.plan(("sleep", {"seconds": 0.2}))], stream=True)
    await chat.client.reader.readline()


async def gone_in_request(chat: Chat) -> None:
    chat.send_bytes("/api/chat", b'{"model": ', missing=100_000)


# Out of a thousand.
SHARES: dict[Callable[[Chat], Awaitable[None]], int] = {
    plain: 330,
    reads: 250,
    remembered: 100,
    approved: 40,
    unanswered: 20,
    long_result: 20,
    remote_call: 30,
    bad_calls: 30,
    relayed: 30,
    ollama_fails: 78,
    server_dies: 2,
    gone_in_reply: 30,
    gone_in_call: 20,
    gone_in_request: 20,
}


async def play(number: int, port: int, written: Path) -> tuple[str, int]:
    """Returns the chat's kind, and how many requests it made."""
    with contextlib.closing(await Client.connect(port)) as client:
        chat = Chat(number, client, written)
        [kind] = chat.random.choices(list(SHARES), list(SHARES.values()))
        await kind(chat)
    return kind.__name__, chat.requests
