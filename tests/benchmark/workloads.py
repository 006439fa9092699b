"""What is asked of a proxy. Times are in seconds."""

import asyncio
import base64
import contextlib
import itertools
import json
import random
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

from ends import CALL, END, TOKEN, TRICKLE, WORD, Client, Upstream, request, user
from proxies import Proxy

SETTLING = 0.3  # for work that was put off, such as storage, to be done
serial = itertools.count()
# Makes a request that no earlier one equals, so that nothing can be answered from memory.
Question = Callable[[], bytes]


def short_chat() -> bytes:
    return request([user(f"Question {next(serial)}: how warm is it in Paris?")])


def tool_chat() -> bytes:
    return request([user(f"Question {next(serial)}: how warm is it in Paris? {CALL}")])


def long_chat(messages: int) -> Question:
    text = "A sentence of the length that people write to a model in a chat. " * 3
    roles = itertools.cycle(["user", "assistant"])
    history = [{"role": next(roles), "content": f"{n}. {text}"} for n in range(messages)]
    return lambda: request([*history, user(f"Question {next(serial)}: and then?")])


def image_chat(megabytes: int) -> Question:
    image = base64.b64encode(random.Random(1).randbytes(megabytes * 10**6)).decode()
    return lambda: request([user(f"Question {next(serial)}: what is this?", images=[image])])


@dataclass
class Cost:
    cpu: float  # the proxy's, for one token or chat
    latencies: list[float]


async def chats(proxy: Proxy, question: Question, count: int) -> Cost:
    """One after another, on one connection, after a few to warm up."""
    with contextlib.closing(await Client.connect(proxy.port)) as client:
        for _ in range(2):
            await client.chat(question())
        await asyncio.sleep(SETTLING)
        latencies = []
        before = proxy.cpu_seconds()
        for _ in range(count):
            prepared = question()
            began = time.perf_counter()
            await client.chat(prepared)
            latencies.append(time.perf_counter() - began)
        await asyncio.sleep(SETTLING)
        return Cost((proxy.cpu_seconds() - before) / count, latencies)


class Trickle:
    """A reply whose next token is written only once the last one has arrived."""

    def __init__(self, source: asyncio.StreamWriter, pieces: AsyncIterator[bytes]) -> None:
        self.source = source
        self.pieces = pieces

    async def arrival(self) -> None:
        while WORD.encode() not in await anext(self.pieces):
            pass

    async def token(self) -> float:
        began = time.perf_counter()
        self.source.write(TOKEN)
        await self.arrival()
        return time.perf_counter() - began


@contextlib.asynccontextmanager
async def trickle(proxy: Proxy, upstream: Upstream) -> AsyncIterator[Trickle]:
    with contextlib.closing(await Client.connect(proxy.port)) as client:
        pieces = client.stream(request([user(f"Question {next(serial)}. {TRICKLE}")]))
        await anext(pieces)
        reply = Trickle(await upstream.trickling.get(), pieces)
        yield reply
        reply.source.write(END)
        assert b'"done_reason"' in b"".join([piece async for piece in pieces])


async def tokens(proxy: Proxy, upstream: Upstream, count: int) -> Cost:
    async with trickle(proxy, upstream) as reply:
        before = proxy.cpu_seconds()
        latencies = [await reply.token() for _ in range(count)]
        return Cost((proxy.cpu_seconds() - before) / count, latencies)


async def stall(proxy: Proxy, upstream: Upstream, question: Question) -> float:
    """The longest that a token of another stream takes while the question is served."""
    prepared = question()
    async with trickle(proxy, upstream) as reply:
        with contextlib.closing(await Client.connect(proxy.port)) as client:
            chat = asyncio.create_task(client.chat(prepared))
            longest = 0.0
            while not chat.done():
                longest = max(longest, await reply.token())
            await chat
            return longest


async def resident_with_streams(proxy: Proxy, upstream: Upstream, count: int) -> float:
    async with contextlib.AsyncExitStack() as stack:
        replies = [await stack.enter_async_context(trickle(proxy, upstream)) for _ in range(count)]
        for _ in range(10):
            await asyncio.gather(*(reply.token() for reply in replies))
        return proxy.resident_mib()


async def idle_cpu_share(proxy: Proxy, seconds: float) -> float:
    before = proxy.cpu_seconds()
    await asyncio.sleep(seconds)
    return (proxy.cpu_seconds() - before) / seconds


async def real_turn(proxy: Proxy, model: str, messages: list[dict[str, str]]) -> tuple[float, str]:
    """The time to the answer's first token, and the answer."""
    options = {"temperature": 0, "num_predict": 100}
    with contextlib.closing(await Client.connect(proxy.port)) as client:
        began, first, answer, unread = time.perf_counter(), 0.0, "", b""
        async for piece in client.stream(request(messages, model, think=False, options=options)):
            *lines, unread = (unread + piece).split(b"\n")
            answer += "".join(json.loads(line)["message"]["content"] for line in lines)
            if answer and not first:
                first = time.perf_counter() - began
    assert answer, "the model gave no answer"
    return first, answer


@dataclass
class Conversation:
    first_token: float  # of turn two
    calls: tuple[int, int]  # in each turn


async def two_turns(proxy: Proxy, model: str, question: str) -> Conversation:
    at_start = proxy.tool_calls()
    _, answer = await real_turn(proxy, model, [user(question)])
    between = proxy.tool_calls()
    history = [user(question), {"role": "assistant", "content": answer}]
    first_token, _ = await real_turn(proxy, model, [*history, user("And how is the wind there?")])
    return Conversation(first_token, (between - at_start, proxy.tool_calls() - between))
