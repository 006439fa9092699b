"""One conversation, replayed with a failure at each of its steps.

The model reads, makes a write that needs approval, then one that is allowed, and answers; a last
turn needs the memory of all three. The user resends any message whose reply failed.
"""

import contextlib
import itertools
import json
import os
import shutil
import signal
import socket
import sqlite3
import struct
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

import pytest

from harness import sockets
from harness.chats import joined, results, user
from harness.pool import Pool, logged, scripted_table
from harness.processes import BUILD, wait_for
from harness.scripted_ollama import ScriptedOllama, calls, done, text

READ, APPROVED, ALLOWED = CALLS = ["sleep", "asks_write", "allows_write"]
SERVERS = ["asks", "allows"]
ROUNDS = [*CALLS, "answer", "recap"]
MODEL_STEPS = [(when, name) for name in ROUNDS for when in ("before", "during")]
CALL_STEPS = [("running", name) for name in CALLS]


class Model(ScriptedOllama):
    """Names each round after the call that it makes, and lets `replay` break it."""

    def answer(self, handler, raw):
        handler.is_reused = hasattr(handler, "is_reused")
        messages = json.loads(raw or "{}").get("messages")
        if not messages or messages[-1]["content"] == "Hello":
            return super().answer(handler, raw)
        self.last_results = results({"messages": messages})
        last = messages[-1]
        if last["role"] == "tool":
            name = ROUNDS[ROUNDS.index(last["tool_name"]) + 1]
        else:
            name = "recap" if last["content"] == "Thanks" else READ
        handler.close_connection = True  # unless the round ends well
        self.replay.reach(("before", name), handler)
        self._play(handler, self.replay.round(name, handler))
        handler.close_connection = False


class Replay:
    def __init__(self, daemon, model, folder):
        self.daemon, self.model, self.folder = daemon, model, folder
        self.pool = Pool(daemon)
        self.background = ThreadPoolExecutor()
        self.stream = True
        self.killed = set()
        model.replay = self

    def run(self, title, fault=None, step=None):
        """Returns the results that the model is shown in the last turn."""
        print("replaying:", title)
        self.fault, self.step = fault, step
        self.made, self.failures, self.watchers = Counter(), [], []
        self.wait_for_servers()
        earlier = self.received()

        history = []
        for message, ending in ((title, "Approval"), ("yes", "answer"), ("Thanks", "recap")):
            history.append(user(message))
            history.append({"role": "assistant", "content": self.say(history)})
            assert ending in history[-1]["content"]

        for watcher in self.watchers:
            watcher.result()
        assert self.step is None, "the step was never reached"
        received = self.received() - earlier
        assert received <= self.made and received[APPROVED] <= 1
        return self.model.last_results

    def say(self, history):
        for _ in range(2):
            body = {"model": "m", "messages": history, "stream": self.stream}
            try:
                with sockets.post(self.daemon, "/api/chat", body) as self.client:
                    response = sockets.response(self.client)
                    chunks = [json.loads(line) for line in response.read().splitlines()]
            except (OSError, HTTPException):
                self.failures.append("broken")
                self.recover()
                continue
            if chunks[-1].get("done"):
                return joined(chunks)
            self.failures.append((response.status, chunks[-1]["error"]))
        raise AssertionError(f"the resent message failed too: {self.failures}")

    def recover(self):
        if self.fault is client_gone:
            wait_for(lambda: self.status()["turns"]["active"] == 0, "the turn to be cancelled")
            return
        assert self.daemon.process.wait(60) == -signal.SIGKILL, self.daemon.log()
        self.daemon.http.close()
        self.daemon.start()
        self.wait_for_servers()

    def server_pids(self):
        starts = (logged(self.folder / f"{server}.log", "start") for server in SERVERS)
        return {start["pid"] for each in starts for start in each[-1:]}

    def wait_for_servers(self):
        wait_for(lambda: not self.killed & self.server_pids(), "the killed servers to be replaced")
        for server in SERVERS:
            self.pool.until(server, "ready")

    def round(self, name, handler):
        if name not in CALLS:
            yield text(name)
        else:
            is_held = self.step == ("running", name)
            arguments = {"seconds": 100 if is_held else 0}
            if name != READ:
                arguments["path"] = str(self.folder / name)
            if is_held:
                self.watchers.append(self.background.submit(self.watch, name, self.received()))
            yield calls((name, arguments))
        self.reach(("during", name), handler)
        self.made[name] += 1  # the call of a round that was cut off must not run
        yield done()

    def watch(self, name, earlier):
        wait_for(lambda: self.received()[name] > earlier[name], f"{name} to run")
        self.reach(("running", name), None)

    def reach(self, step, handler):
        if step == self.step:
            self.step = None
            self.fault(self, step, handler)

    def received(self):
        return Counter(
            READ if call["params"]["name"] == READ else f"{server}_write"
            for server in SERVERS
            for call in logged(self.folder / f"{server}.log", "tools/call")
        )

    def status(self):
        return self.daemon.http.get("/mcpd/status").json()

    def check_state(self):
        assert not self.status()["storage_error"]
        with contextlib.closing(sqlite3.connect(self.daemon.state / "memory.sqlite")) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def until_daemon_hangs_up(handler):
    if handler:
        assert handler.connection.recv(1) == b""
        raise ConnectionError


def client_gone(replay, step, handler):
    replay.client.shutdown(socket.SHUT_RDWR)
    until_daemon_hangs_up(handler)


def daemon_killed(replay, step, handler):
    replay.daemon.process.kill()
    until_daemon_hangs_up(handler)


def servers_dead(replay, step, handler):
    replay.killed = replay.server_pids()
    for pid in replay.killed:
        os.kill(pid, signal.SIGKILL)


def stalled(replay, step, handler):
    assert replay.daemon.chat("m", "Hello")["done"]


def stale_connection(replay, step, handler):
    """Closed just as the request arrives, too late for the daemon to see it coming."""
    assert handler.is_reused
    raise ConnectionError


def reset(replay, step, handler):
    if step[0] == "before" and handler.is_reused:
        replay.step = step  # that will pass for a stale connection, so reset the next one too
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    os.close(handler.connection.detach())
    raise ConnectionError


def cut_mid_line(replay, step, handler):
    handler.wfile.write(b'40\r\n{"done": true')
    raise ConnectionError


def ended_mid_line(replay, step, handler):
    handler.wfile.write(b'd\r\n{"done": true\r\n0\r\n\r\n')
    raise ConnectionError


@pytest.fixture
def replay(start_daemon, tmp_path):
    config = scripted_table(
        "asks", "--tools", "sleep,write", "--log", tmp_path / "asks.log", allow=[]
    ) + scripted_table("allows", "--tools", "write", "--log", tmp_path / "allows.log")
    model = Model()
    yield Replay(start_daemon(model, config, env={"LOG_LEVEL": "info"}), model, tmp_path)
    model.stop()


def steps(when):
    return [step for step in MODEL_STEPS if step[0] == when]


@pytest.mark.parametrize(
    "fault, fault_steps", [(stalled, MODEL_STEPS), (stale_connection, steps("before"))]
)
def test_the_user_does_not_notice(replay, fault, fault_steps):
    for step in fault_steps:
        assert replay.run(str(step), fault, step) == ["slept", "wrote written", "wrote written"]
        assert not replay.failures


@pytest.mark.parametrize("stream", [True, False])
def test_ollama_fails(replay, stream):
    replay.stream = stream
    faults = [(reset, step) for step in MODEL_STEPS]
    faults += [(f, step) for f in (cut_mid_line, ended_mid_line) for step in steps("during")]
    for fault, step in faults:
        remembered = replay.run(f"{fault.__name__} {step}", fault, step)
        assert remembered == ["slept", "wrote written", "wrote written"]
        [(status, error)] = replay.failures
        assert "Ollama" in error
        wrote = step[1] in (ALLOWED, "answer")
        assert ("asks/write" in error) == wrote
        assert ("allows/write" in error) == (step[1] == "answer")
        assert status == (424 if wrote else 502) or (stream and status == 200)
    replay.check_state()


@pytest.mark.parametrize("fault", [client_gone, daemon_killed, servers_dead])
def test_a_party_dies(replay, fault):
    for step in MODEL_STEPS + CALL_STEPS:
        remembered = replay.run(str(step), fault, step)
        assert len(remembered) == 3
        if fault is servers_dead:
            assert not replay.failures
            if step in CALL_STEPS:
                assert remembered[CALLS.index(step[1])].startswith("Error")
        else:
            assert replay.failures == ["broken"]
            # A kill just after the call may also come before its result is stored.
            assert "outcome is unknown" in remembered[1] or (
                remembered[1] == "wrote written" and step != ("running", APPROVED)
            )
    replay.check_state()


@pytest.mark.skipif(sys.platform != "linux", reason="needs LD_PRELOAD")
def test_the_daemon_is_killed_in_a_write_to_storage(replay):
    daemon, fuse = replay.daemon, replay.folder / "fuse"
    daemon.env |= {"LD_PRELOAD": str(BUILD / "tests/libfuse.so"), "FUSE": str(fuse)}
    for writes in itertools.count(0, int(os.environ.get("MCPD_KILL_STRIDE", 5))):
        daemon.kill()
        shutil.rmtree(daemon.state)
        daemon.start()
        fuse.write_bytes(b"." * writes)
        replay.run(f"killed after {writes} writes")
        if not replay.failures:  # the conversation has fewer writes than that
            break
        assert len(replay.run("afterwards")) == 3
        replay.check_state()
    daemon.kill()  # a clean stop would write, and the fuse is still lit
    assert writes > 30
