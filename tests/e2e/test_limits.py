"""Each limit of docs/reliability.md, passed under a cap on memory."""

import contextlib
import itertools
import json
import os
import resource
import sys
import threading

import pytest

from harness import sockets
from harness.chats import calls_once, scripted_server
from harness.processes import peak_memory_mib, wait_for
from harness.scripted_ollama import done, text

CHAT = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
MIB = 1 << 20
# How each API nests the message of an error.
MESSAGE = {
    "/api/chat": lambda body: body["error"],
    "/v1/chat/completions": lambda body: body["error"]["message"],
    "/v1/responses": lambda body: body["error"]["message"],
    "/v1/messages": lambda body: body["type"] == "error" and body["error"]["message"],
}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit and /proc")


@pytest.fixture
def daemon(scripted, start_daemon):
    """Is killed by the sanitizer past 768 MiB, and must still serve a chat at the end."""
    env = {"ASAN_OPTIONS": "hard_rss_limit_mb=768:quarantine_size_mb=1"}
    instance = start_daemon(scripted, scripted_server(), env=env)
    yield instance
    scripted.script = lambda _: [text("Hello"), done()]
    assert instance.chat("m", "Hi")["message"]["content"] == "Hello"


def refusal(daemon, path, **request):
    reply = daemon.http.post(path, **request)
    return reply.status_code, MESSAGE[path](reply.json())


def test_a_photo_passes(scripted, daemon):
    image = "QUJD" * (20_000_000 // 3)
    daemon.chat("m", [{"role": "user", "content": "What is this?", "images": [image]}])
    assert scripted.chats[-1]["messages"][-1]["images"] == [image]


def test_body_size(daemon):
    for path, message in MESSAGE.items():
        head = f"POST {path} HTTP/1.1\r\nContent-Length: {128 * MIB + 1}\r\n\r\n"
        with sockets.connect(daemon, head.encode()) as client:  # no need to send the body
            reply = sockets.response(client)
            assert (reply.status, message(json.load(reply))) == (413, "the request is over 128 MiB")
    without_a_length = itertools.repeat(bytes(MIB), 160)
    assert refusal(daemon, "/api/chat", content=without_a_length)[0] == 413


def test_json_depth(daemon):
    for path in MESSAGE:
        status, message = refusal(daemon, path, content=b'{"messages":' + b"[" * MIB)
        assert (status, "128 levels" in message) == (400, True)


def test_json_values(daemon):
    status, message = refusal(daemon, "/api/chat", content=b'{"messages":[' + b"{}," * MIB + b"0]}")
    assert (status, "2000000" in message) == (400, True)


def test_header_size(daemon):
    for path in MESSAGE:
        for headers in [{"Cookie": "a" * 70_000}, {f"X-{n}": "a" * 400 for n in range(200)}]:
            assert refusal(daemon, path, headers=headers) == (431, "the headers are over 64 KiB")
    daemon.chat("m", "Hi", headers={"Cookie": "a" * 60_000})


def test_upstream_line_length(scripted, daemon):
    scripted.script = lambda _: itertools.repeat(b"a" * MIB)
    for path in ["/api/chat", "/v1/chat/completions"]:
        status, message = refusal(daemon, path, json=CHAT | {"stream": False})
        assert (status, "16 MiB" in message) == (502, True)


def test_upstream_reply_length(scripted, daemon):
    scripted.script = lambda _: itertools.repeat(text("a" * MIB))
    status, message = refusal(daemon, "/api/chat", json=CHAT | {"stream": False})
    assert (status, "64 MiB" in message) == (502, True)


def test_mcp_message_size(scripted, daemon):
    scripted.script = calls_once(("big", {"size": 33 * MIB}))
    assert daemon.chat("m", "Hi")["message"]["content"] == "Done."
    assert "32 MiB" in scripted.chats[-1]["messages"][-1]["content"]


def test_calls_per_round(scripted, daemon):
    scripted.script = calls_once(*[("echo", {"text": str(n)}) for n in range(1000)])
    assert daemon.chat("m", "Hi")["message"]["content"] == "Done."
    results = [m["content"] for m in scripted.chats[-1]["messages"] if m["role"] == "tool"]
    assert len(results) == 64
    assert "first 64 calls" in results[-1]


def test_slow_senders_hold_little_and_hinder_nobody(daemon):
    daemon.chat("m", "Hi")
    before = peak_memory_mib(daemon.process.pid)
    starts = [b"POST /api/ch", b"POST /api/chat HTTP/1.1\r\nContent-Length: 100000000\r\n\r\n{"]
    with contextlib.ExitStack() as clients:
        for start in starts * 100:
            clients.enter_context(sockets.connect(daemon, start))
        daemon.chat("m", "Hi")
        assert peak_memory_mib(daemon.process.pid) - before < 32


@pytest.mark.parametrize("path", ["/api/chat", "/with/none/api/chat"])
def test_a_client_that_does_not_read_holds_up_only_its_own_reply(scripted, daemon, path):
    held_up = threading.Event()
    answer = scripted.answer

    def flood(handler, raw):
        if b"Go on" not in raw:
            return answer(handler, raw)
        handler.close_connection = True
        handler.connection.settimeout(2)
        try:
            handler.stream(itertools.repeat(json.dumps(text("word " * 2000)).encode() + b"\n"))
        except TimeoutError:
            held_up.set()

    scripted.answer = flood
    daemon.chat("m", "Hi")
    before = peak_memory_mib(daemon.process.pid)
    with sockets.post(daemon, path, CHAT | {"messages": [{"role": "user", "content": "Go on"}]}):
        assert held_up.wait(120)
        daemon.chat("m", "Hi")
        assert peak_memory_mib(daemon.process.pid) - before < 64


@linux_only
def test_running_out_of_descriptors(daemon):
    daemon.chat("m", "Hi")
    in_use = len(os.listdir(f"/proc/{daemon.process.pid}/fd"))
    usual = resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (in_use + 10, usual[1]))
    with contextlib.ExitStack() as clients:
        for _ in range(15):
            clients.enter_context(sockets.connect(daemon))
        wait_for(lambda: "Too many open files" in daemon.log(), "the descriptors to run out")
        with sockets.post(daemon, "/api/chat", CHAT) as client:  # idle clients make way
            assert sockets.response(client).status == 200
