"""How a turn's events and failures reach the client, and how a turn ends with its connection."""

import json
import queue
import threading

import pytest

from harness import sockets
from harness.processes import is_listening, wait_for
from harness.scripted_ollama import text

CHAT = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}


@pytest.fixture
def held(scripted):
    """Makes Ollama hold its answer. Gives `release`, and a queue of the chats' connections."""
    release, connections = threading.Event(), queue.Queue()
    answer = scripted.answer

    def hold(handler, raw):
        if handler.path == "/api/chat" and json.loads(raw).get("messages"):
            connections.put(handler.connection)
            release.wait()
        answer(handler, raw)

    scripted.answer = hold
    yield release, connections
    release.set()


def lines(body):
    return [json.loads(line) for line in body.splitlines()]


def test_a_whole_reply_has_a_length(scripted, start_daemon):
    reply = start_daemon(scripted).http.post("/api/chat", json=CHAT | {"stream": False})
    assert int(reply.headers["Content-Length"]) == len(reply.content)


def test_a_failure_before_the_first_byte_keeps_its_status(scripted, start_daemon):
    scripted.script = lambda _: (429, {"error": "busy", "retry": 3})
    daemon = start_daemon(scripted)
    native = daemon.http.post("/api/chat", json=CHAT)
    assert (native.status_code, native.json()) == (429, {"error": "busy", "retry": 3})
    openai = daemon.http.post("/v1/chat/completions", json=CHAT | {"stream": True})
    assert (openai.status_code, openai.json()["error"]["message"]) == (429, "busy")


def test_a_later_failure_is_in_the_content_and_an_error_event(scripted, start_daemon):
    scripted.script = lambda _: [text("Hel"), b'{"error":"out of memory"}\n']
    *chunks, last = lines(start_daemon(scripted).http.post("/api/chat", json=CHAT).content)
    assert "out of memory" in last["error"]
    assert "".join(chunk["message"]["content"] for chunk in chunks) == "Hel\n\n" + last["error"]


def test_a_silent_stream_is_kept_alive(scripted, start_daemon, held):
    release, _ = held
    with sockets.post(start_daemon(scripted), "/api/chat", CHAT) as client:
        reply = sockets.response(client)
        first = json.loads(reply.readline())
        assert (first["model"], first["message"]["content"], first["done"]) == ("m", "", False)
        release.set()
        assert "".join(chunk["message"]["content"] for chunk in lines(reply.read())) == "Hello"


@pytest.mark.parametrize("stream", [True, False])
def test_hanging_up_frees_the_model(scripted, start_daemon, held, stream):
    _, connections = held
    with sockets.post(start_daemon(scripted), "/api/chat", CHAT | {"stream": stream}):
        upstream = connections.get(timeout=120)
    upstream.settimeout(120)
    assert upstream.recv(1) == b""


def test_a_stop_lets_a_chat_finish_and_waits_for_no_idle_client(scripted, start_daemon, held):
    release, connections = held
    daemon = start_daemon(scripted)
    with sockets.connect(daemon) as idle, sockets.post(daemon, "/api/chat", CHAT) as client:
        connections.get(timeout=120)
        daemon.process.terminate()
        assert idle.recv(1) == b""
        wait_for(lambda: not is_listening(daemon.port), "the port to close")
        release.set()
        assert lines(sockets.response(client).read())[-1]["done"]
        assert daemon.process.wait(60) == 0


def test_a_stop_ends_a_chat_that_outlasts_the_grace_without_a_retry(scripted, start_daemon, held):
    _, connections = held
    daemon = start_daemon(scripted)
    with sockets.post(daemon, "/v1/chat/completions", CHAT) as client:
        connections.get(timeout=120)
        daemon.process.terminate()
        reply = sockets.response(client)
        assert (reply.status, reply.headers["x-should-retry"]) == (424, "false")
        assert daemon.process.wait(60) == 0
