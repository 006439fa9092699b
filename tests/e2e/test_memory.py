"""Hidden rounds come back on later turns."""

import contextlib
import resource
import sqlite3
import subprocess

import pytest

from harness.chats import calls_once, results, scripted_server, user
from harness.daemon import BINARY, server_table
from harness.processes import wait_for
from harness.scripted_model import call
from harness.scripted_ollama import calls, done, text

SECRET = "the code is 4711"


def first_turn(daemon, scripted, **options):
    scripted.script = calls_once(("echo", {"text": SECRET}))
    return [user("What is the code?"), daemon.chat("m", "What is the code?", **options)["message"]]


def recalled(daemon, scripted, history, **options):
    scripted.script = lambda body: [text("You are welcome."), done()]
    daemon.chat("m", [*history, user("Thanks")], **options)
    return results(scripted.chats[-1])


def stored_bytes(daemon):
    return b"".join(file.read_bytes() for file in daemon.state.rglob("*") if file.is_file())


def test_a_file_is_read_once_and_survives_a_restart(start_daemon, ollama, recorder, notes):
    model = ollama.model({"@read": call("read_text_file", path=str(notes / "note.txt"))})
    daemon = start_daemon(recorder, server_table("files", "mcp-server-filesystem", notes))
    answer = daemon.chat(model, "@read")["message"]
    last_round = recorder.chats[-1]
    (notes / "note.txt").unlink()
    daemon.stop()
    daemon.start()

    recorder.requests.clear()
    daemon.chat(model, [user("@read"), answer, user("And again?")])
    (turn_two,) = recorder.chats
    assert results(turn_two) == ["The door code is 4711."]
    assert turn_two["messages"][: len(last_round["messages"])] == last_round["messages"]
    assert turn_two["tools"] == last_round["tools"]


def test_a_chat_in_ram_does_not_get_the_rounds_of_its_twin_on_disk(start_daemon, scripted):
    daemon = start_daemon(scripted, f'[models."private"]\nmemory = "ram"\n{scripted_server()}')
    history = first_turn(daemon, scripted)
    scripted.script = calls_once(("echo", {"text": "another code"}))
    assert daemon.chat("private", history[:1])["message"]["content"] == history[1]["content"]
    assert recalled(daemon, scripted, history) == []


def test_no_other_caller_gets_the_rounds(start_daemon, scripted):
    daemon = start_daemon(scripted, scripted_server())
    anna = {"Authorization": "Bearer a", "X-MCP-User": "anna", "X-MCP-Tools": "box"}
    history = first_turn(daemon, scripted, headers=anna)
    for other in ({"Authorization": "Bearer b"}, {"X-MCP-User": "ben"}, {"X-MCP-Tools": "box/e*"}):
        assert recalled(daemon, scripted, history, headers=anna | other) == []
    assert recalled(daemon, scripted, history, headers=anna) == [SECRET]


@pytest.mark.parametrize("mode", ["disk", "off"])
def test_a_mixed_round_is_restored_in_order(start_daemon, scripted, mode):
    daemon = start_daemon(scripted, f'[chat]\nmemory = "{mode}"\n{scripted_server()}')
    theirs = [{"type": "function", "function": {"name": "lamp"}}]
    scripted.script = lambda body: [
        calls(("echo", {"text": "one"}), ("lamp", {"on": True}), ("echo", {"text": "three"})),
        done(),
    ]
    asked = daemon.chat("m", "go", tools=theirs)["message"]
    assert [each["function"]["name"] for each in asked["tool_calls"]] == ["lamp"]

    del asked["tool_calls"][0]["id"]
    history = [user("go"), asked, {"role": "tool", "content": "two"}]
    scripted.script = lambda body: [text("Done."), done()]
    answer = daemon.chat("m", history, tools=theirs)["message"]
    assert results(scripted.chats[-1]) == ["one", "two", "three"]
    assert recalled(daemon, scripted, [*history, answer], tools=theirs) == ["one", "two", "three"]


@pytest.mark.parametrize(("mode", "expected"), [("ram", [SECRET]), ("off", [])])
def test_other_modes_keep_results_off_the_disk(start_daemon, scripted, mode, expected):
    daemon = start_daemon(scripted, f'[chat]\nmemory = "{mode}"\n{scripted_server()}')
    assert recalled(daemon, scripted, first_turn(daemon, scripted)) == expected
    daemon.stop()
    assert SECRET.encode() not in stored_bytes(daemon)


@pytest.mark.parametrize("mode", ["disk", "ram"])
def test_forget_wipes_a_running_daemon(start_daemon, scripted, mode):
    daemon = start_daemon(scripted, f'[chat]\nmemory = "{mode}"\n{scripted_server()}')
    history = first_turn(daemon, scripted)
    assert recalled(daemon, scripted, history) == [SECRET]
    assert all(file.stat().st_mode & 0o077 == 0 for file in daemon.state.rglob("*"))

    subprocess.run([BINARY, "forget"], env=daemon.env, check=True, stdin=subprocess.DEVNULL)
    assert SECRET.encode() not in stored_bytes(daemon)
    assert recalled(daemon, scripted, history) == []


def damage(file):
    file.write_bytes(file.read_bytes()[:4096] + b"\xff" * 20_000)


def overwrite(file):
    file.write_text("not a database at all\n" * 500)


def make_newer(file):
    with contextlib.closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize("spoil", [damage, overwrite, make_newer])
def test_an_unusable_file_is_reported_and_left_alone(start_daemon, scripted, spoil):
    daemon = start_daemon(scripted, scripted_server())
    first_turn(daemon, scripted)
    daemon.stop()
    file = daemon.state / "memory.sqlite"
    spoil(file)
    before = file.read_bytes()

    daemon.start()
    assert recalled(daemon, scripted, first_turn(daemon, scripted)) == [SECRET]
    assert "memory.sqlite" in daemon.http.get("/mcpd/status").json()["storage_error"]
    daemon.stop()
    assert file.read_bytes() == before


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk_costs_no_chat(start_daemon, scripted):
    daemon = start_daemon(scripted, scripted_server())
    recalled(daemon, scripted, first_turn(daemon, scripted))
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (4096, 4096))
    scripted.script = calls_once(("big", {"size": 9000}))
    assert daemon.chat("m", "Another chat")["message"]["content"] == "Done."
    wait_for(
        lambda: "memory" in daemon.http.get("/mcpd/status").json()["storage_error"], "a report"
    )
