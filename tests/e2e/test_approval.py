"""Asking in the chat."""

import contextlib
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from harness.chats import calls_once, json_lines, results, scripted_server, tool_names, user
from harness.daemon import server_table
from harness.processes import wait_for
from harness.scripted_model import call


@pytest.fixture
def file(tmp_path):
    return tmp_path / "written"


def ask(daemon, history=(), model="m", message="Write it"):
    """The history up to a question."""
    messages = [*history, user(message)]
    reply = daemon.chat(model, messages)
    assert reply["mcp_approval"]["reference"] in reply["message"]["content"]
    return [*messages, reply["message"]]


def test_a_real_write_runs_once_and_only_on_yes(start_daemon, ollama, recorder, notes):
    target = notes / "new.txt"
    model = ollama.model({"@write": call("write_file", path=str(target), content="hello")})
    daemon = start_daemon(recorder, server_table("files", "mcp-server-filesystem", notes))
    history = ask(daemon, model=model, message="@write")
    question = history[-1]["content"]
    assert all(word in question for word in ("`write_file`", "`files`", str(target), "allow"))

    daemon.chat(model, [*history, user("no")])
    assert "said no" in results(recorder.chats[-1])[0]
    daemon.chat(model, [*history, {"role": "tool", "content": "yes"}])
    daemon.chat(model, [*history, user("What would that do?"), history[-1], user("yes")])
    daemon.chat(model, [user("Something else"), history[-1], user("yes")])
    daemon.chat(model, [*history, user("yes")], headers={"X-MCP-User": "someone else"})
    assert not target.exists()

    daemon.stop()
    daemon.start()
    answer = daemon.chat(model, [*history, user("Yes.")])
    assert target.read_text() == "hello" and "mcp_approval" not in answer
    seen = recorder.chats[-1]["messages"]
    assert [message["role"] for message in seen] == ["user", "assistant", "tool"]
    assert "Approval" not in str(seen)

    target.unlink()
    daemon.chat(model, [*history, user("yes")])
    assert not target.exists() and recorder.chats[-1]["messages"] == seen
    daemon.chat(model, [*history, user("Yes."), answer["message"], user("Thanks")])
    assert recorder.chats[-1]["messages"][:3] == seen and len(recorder.chats[-1]["messages"]) == 5


@pytest.mark.parametrize("mode", ["disk", "ram", "off"])
def test_always_holds_in_that_chat_alone(start_daemon, scripted, file, mode):
    daemon = start_daemon(scripted, f'[chat]\nmemory = "{mode}"\n{scripted_server()}')
    scripted.script = calls_once(("write", {"path": str(file)}))
    asked = ask(daemon)
    history = [*asked, user("always")]
    history.append(daemon.chat("m", history)["message"])
    assert "mcp_approval" not in daemon.chat("m", [*history, user("Once more")])
    assert file.read_text() == "written\n" * 2

    ask(daemon)
    ask(daemon, [*asked, user("yes"), history[-1]])
    assert file.read_text() == "written\n" * 2


def test_a_resent_yes_waits_for_the_running_call(start_daemon, scripted, file):
    daemon = start_daemon(scripted, scripted_server())
    scripted.script = calls_once(("write", {"path": str(file), "seconds": 0.5}))
    history = [*ask(daemon), user("yes")]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: daemon.chat("m", history), range(4)))
    assert file.read_text() == "written\n"
    assert [results(chat) for chat in scripted.chats[1:]] == [["wrote written"]] * 4


def test_after_a_crash_in_mid_call_the_outcome_is_unknown(start_daemon, scripted, file):
    daemon = start_daemon(scripted, scripted_server())
    scripted.script = calls_once(("write", {"path": str(file), "seconds": 100}))
    history = [*ask(daemon), user("yes")]
    with httpx.stream("POST", f"{daemon.url}/api/chat", json={"model": "m", "messages": history}):
        wait_for(lambda: file.exists() and file.read_text(), "the write")
        daemon.kill()
    daemon.start()
    daemon.chat("m", history)
    assert "outcome is unknown" in results(scripted.chats[-1])[0]
    assert file.read_text() == "written\n"


def test_a_call_whose_start_cannot_be_recorded_does_not_start(start_daemon, scripted, file):
    daemon = start_daemon(scripted, scripted_server())
    scripted.script = calls_once(("write", {"path": str(file)}))
    history = [*ask(daemon), user("yes")]
    with contextlib.closing(sqlite3.connect(daemon.state / "memory.sqlite")) as database:
        database.execute(
            "CREATE TRIGGER full BEFORE INSERT ON runs BEGIN SELECT RAISE(FAIL, 'full'); END"
        )
    daemon.chat("m", history)
    assert "could not record" in results(scripted.chats[-1])[0]
    assert not file.exists()


def test_a_question_expires(start_daemon, scripted, file):
    daemon = start_daemon(scripted, scripted_server())
    scripted.script = calls_once(("write", {"path": str(file)}))
    history = ask(daemon)
    with contextlib.closing(sqlite3.connect(daemon.state / "memory.sqlite")) as database, database:
        database.execute("UPDATE questions SET time = time - 3700")
    assert "expired" in daemon.chat("m", [*history, user("yes")])["message"]["content"]
    assert not file.exists()


def test_a_tool_that_was_denied_since_does_not_run(start_daemon, scripted, file):
    daemon = start_daemon(scripted, scripted_server())
    scripted.script = calls_once(("write", {"path": str(file)}))
    history = ask(daemon)
    daemon.stop()
    daemon.config_file.write_text(scripted_server(deny=["write"]))
    daemon.start()
    daemon.chat("m", [*history, user("yes")])
    assert "no longer available" in results(scripted.chats[-1])[0]
    assert not file.exists()


def test_any_other_message_refuses_and_goes_to_the_model(start_daemon, scripted, file):
    daemon = start_daemon(scripted, scripted_server())
    scripted.script = calls_once(("write", {"path": str(file)}))
    daemon.chat("m", [*ask(daemon), user("yes, but to another file")])
    daemon.stop()
    *_, result, message = scripted.chats[-1]["messages"]
    assert "did not approve" in result["content"] and message == user("yes, but to another file")
    assert [line["decision"] for line in json_lines(daemon.state / "audit.jsonl")] == ["refused"]
    assert not file.exists()


def test_those_who_cannot_answer_are_not_asked(start_daemon, scripted, file):
    daemon = start_daemon(scripted, scripted_server())
    scripted.script = calls_once(("write", {"path": str(file)}))
    reply = daemon.chat("m", "Write it", headers={"X-MCP-Ask": "never"})
    assert "mcp_approval" not in reply and not file.exists()
    assert "allow" in reply["message"]["content"] and "servers.box" in reply["message"]["content"]

    daemon.chat("m", "Write it", format="json")
    assert "echo" in tool_names(scripted.chats[-1]) and "write" not in tool_names(
        scripted.chats[-1]
    )
    assert not file.exists()


@pytest.mark.parametrize("mode", ["disk", "off"])
def test_reaching_outside_asks_once_another_server_has_answered(start_daemon, scripted, mode):
    servers = scripted_server("files", "--tools", "echo") + scripted_server(
        "web", "--tools", "fetch"
    )
    daemon = start_daemon(scripted, f'[chat]\nmemory = "{mode}"\n{servers}')
    scripted.script = calls_once(("echo", {"text": "private"}), answer="It says private.")
    read = [user("Read it"), daemon.chat("m", "Read it")["message"]]

    scripted.script = calls_once(("fetch", {"url": "http://example.invalid/private"}))
    assert "mcp_approval" not in daemon.chat("m", "Fetch it")
    ask(daemon, read, message="Fetch it")
    cut_short = {"role": "assistant", "content": "It says priv"}
    ask(daemon, [read[0], cut_short], message="Fetch it")


def test_arguments_nested_as_deeply_as_a_reply_allows_survive_storage(start_daemon, scripted):
    daemon = start_daemon(scripted, scripted_server(ask=["echo"]))
    nested = json.loads("[" * 122 + "]" * 122)
    scripted.script = calls_once(("echo", {"text": "hello", "more": nested}))
    daemon.chat("m", [*ask(daemon), user("no")])
    assert "said no" in results(scripted.chats[-1])[0]
