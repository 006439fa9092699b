"""The rules of one turn that need a running daemon. The turn's own logic has unit tests."""

import json
import socket

import pytest

from harness.chats import (
    calls_once,
    joined,
    json_lines,
    results,
    scripted_server,
    streamed,
    tool_names,
    user,
)
from harness.processes import wait_for
from harness.scripted_model import call
from harness.scripted_ollama import calls, done, text


def test_the_first_run_calls_the_clock(start_daemon, ollama, recorder):
    daemon = start_daemon(recorder)
    model = ollama.model({"@time": call("get_time", timezone="Asia/Tokyo")})
    chunks = streamed(daemon, [user("@time")], model)

    assert joined(chunks) == "It is sunny in Paris."
    assert "Asia/Tokyo" in results(recorder.chats[-1])[0]
    assert "`clock/get_time` done" in joined(chunks, "thinking")
    assert [chunk["done"] for chunk in chunks].count(True) == 1 and chunks[-1]["done"]
    assert not any("tool_calls" in chunk["message"] for chunk in chunks)


def test_reads_run_together_and_writes_in_order(start_daemon, scripted, tmp_path):
    file, log = tmp_path / "file", tmp_path / "log"
    daemon = start_daemon(scripted, scripted_server("box", "--log", log, allow=["write"]))

    def script(body):
        if results(body):
            return [text("Done."), done()]
        return [
            calls(("wait_for_file", {"path": str(tmp_path / "go")}), ("echo", {"text": "read"})),
            calls(("write", {"path": str(file), "text": "first", "seconds": 0.2})),
            calls(("write", {"path": str(file), "text": "second"})),
            done(),
        ]

    def sent():
        return [
            line["params"]["name"] for line in json_lines(log) if line["method"] == "tools/call"
        ]

    scripted.script = script
    body = {"model": "m", "messages": [user("go")]}
    with daemon.http.stream("POST", "/api/chat", json=body) as response:
        wait_for(lambda: len(sent()) >= 2, "both reads to start")
        assert sent() == ["wait_for_file", "echo"]
        (tmp_path / "go").touch()
        response.read()
    assert results(scripted.chats[-1]) == [
        "the file is there",
        "read",
        "wrote first",
        "wrote second",
    ]
    assert file.read_text() == "first\nsecond\n"


@pytest.mark.parametrize("stream", [True, False])
def test_a_hang_up_cancels_the_call_and_starts_no_other(start_daemon, scripted, tmp_path, stream):
    file, log = tmp_path / "file", tmp_path / "log"
    daemon = start_daemon(scripted, scripted_server("box", "--log", log, allow=["write"]))
    scripted.script = calls_once(("sleep", {"seconds": 100}), ("write", {"path": str(file)}))
    body = json.dumps({"model": "m", "messages": [user("go")], "stream": stream})

    def methods():
        return [line["method"] for line in json_lines(log)]

    with socket.create_connection(("127.0.0.1", daemon.port)) as client:
        head = f"POST /api/chat HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        client.sendall((head + body).encode())
        wait_for(lambda: "tools/call" in methods(), "the call")
    wait_for(lambda: "notifications/cancelled" in methods(), "the cancellation")
    daemon.stop()
    assert not file.exists()
    assert len(scripted.chats) == 1
    assert json_lines(daemon.state / "audit.jsonl")[0]["outcome"] == "cancelled"


def test_a_failure_after_a_write_is_not_one_to_retry(start_daemon, scripted, tmp_path):
    daemon = start_daemon(scripted, scripted_server(allow=["write"]))
    write = ("write", {"path": str(tmp_path / "file")})
    scripted.script = lambda body: (
        (500, {"error": "runner died"}) if results(body) else [calls(write), done()]
    )
    body = {"model": "m", "messages": [user("go")], "stream": False}
    response = daemon.http.post("/v1/chat/completions", json=body)
    assert response.status_code == 424
    assert "runner died" in response.text and "box/write" in response.text


def test_a_reply_that_ollama_leaves_unfinished_is_an_error(start_daemon, ollama):
    chunks = streamed(start_daemon(ollama), [user("@stutter")], ollama.model())
    assert "without finishing" in chunks[-1]["error"]
    assert joined(chunks).startswith("Stuck") and "without finishing" in joined(chunks)


def test_a_model_without_tools_gets_them_by_prompt(start_daemon, ollama, recorder):
    template = "{{ range .Messages }}<|{{ .Role }}|>{{ .Content }}{{ end }}"
    model = ollama.model({"@time": call("get_time")}, template=template, system="Be brief.")
    reply = start_daemon(recorder).chat(model, "@time")

    assert reply["message"]["content"] == "Hello from the script."
    system, question, asked, result = recorder.chats[-1]["messages"]
    assert system["content"].startswith("Be brief.") and "get_time" in system["content"]
    assert question == user("@time") and "get_time" in asked["content"]
    assert result["role"] == "user" and "tools" not in recorder.chats[-1]


def test_a_call_that_ollama_drops_is_recovered(start_daemon, ollama, recorder):
    model = ollama.model({"@sloppy": call("Get-Time", timezone="Europe/Oslo")})
    start_daemon(recorder).chat(model, "@sloppy")
    assert "Europe/Oslo" in results(recorder.chats[-1])[0]


def test_a_dense_tokenizer_does_not_push_the_question_out(start_daemon, ollama, recorder):
    """This model takes three times the tokens that we guess, and has Ollama's default context."""
    model = ollama.model({"@big": call("big", size=2_000_000)}, parameters={"num_ctx": None})
    daemon = start_daemon(recorder, scripted_server())
    daemon.chat(model, "Please fetch the big one. @big")

    last = recorder.chats[-1]
    shown = ollama.http.post("/api/chat", json={**last, "_debug_render_only": True}).json()
    prompt = shown["_debug_info"]["rendered_template"]
    assert "Please fetch the big one." in prompt and "line 00000" in prompt
    assert len(prompt.encode()) < 4096 - 400
    assert "read_more" in tool_names(last) and "num_ctx" not in last.get("options", {})


def test_a_model_is_looked_up_once_until_it_is_replaced(start_daemon, scripted):
    daemon = start_daemon(scripted)
    daemon.chat("m", "one")
    scripted.requests.clear()
    daemon.chat("M:latest", "two")
    assert [path for path, _, _ in scripted.requests] == ["/api/chat"]

    scripted.capabilities = ["completion"]
    daemon.http.post("/api/create", json={"model": "m"})
    daemon.chat("m", "three")
    assert "tools" not in scripted.chats[-1]


def test_the_config_fills_in_only_what_a_request_leaves_out(start_daemon, scripted):
    daemon = start_daemon(scripted, '[ollama]\nmodel = "m"\nnum_ctx = 8192\n')
    daemon.http.post("/api/chat", json={"messages": [user("hi")], "novel": [0.7]})
    assert scripted.chats[-1]["model"] == "m" and scripted.chats[-1]["novel"] == [0.7]
    assert scripted.chats[-1]["options"] == {"num_ctx": 8192}
    daemon.chat("m", "hi", options={"num_ctx": 5000})
    assert scripted.chats[-1]["options"] == {"num_ctx": 5000}


@pytest.mark.parametrize(
    ("config", "fields", "channel"),
    [
        ("", {}, "thinking"),
        ("", {"think": False}, None),
        ('activity = "content"', {}, "content"),
        ('activity = "content"', {"format": "json"}, None),
        ('activity = "off"', {}, None),
    ],
)
def test_progress_goes_where_it_does_no_harm(start_daemon, scripted, config, fields, channel):
    broken = '[servers.broken]\ncommand = "/no/such/program"\n'
    daemon = start_daemon(scripted, f"[chat]\n{config}\n{scripted_server()}{broken}")
    scripted.script = calls_once(("progress", {"steps": 2, "seconds": 0.05}))
    chunks = streamed(daemon, [user("go")], **fields)
    for key in ("content", "thinking"):
        for words in ("`box/progress` at 1 of 2", "`box/progress` done", "`broken` is unavailable"):
            assert (words in joined(chunks, key)) == (key == channel)

    reply = {"role": "assistant", "content": joined(chunks), "thinking": joined(chunks, "thinking")}
    daemon.chat("m", [user("an edited question"), reply, user("again")])
    assert scripted.chats[-1]["messages"][1] == {"role": "assistant", "content": "Done."}


def test_a_misspelt_scope_is_pointed_out(start_daemon, scripted):
    daemon = start_daemon(scripted)
    reply = daemon.chat("m", "hi", headers={"X-MCP-Tools": "clok"})
    assert "`clok` matches none" in reply["message"]["thinking"]
    assert "thinking" not in daemon.chat("m", "hi", headers={"X-MCP-Tools": "clock"})["message"]


def test_background_requests_get_no_tools_and_leave_nothing(start_daemon, scripted):
    daemon = start_daemon(scripted)
    daemon.chat("m", "### Task:\nGive a title.\n<chat_history>\nUSER: hi\n</chat_history>")
    daemon.chat("m", "A template of their own", headers={"X-OpenWebUI-Task": "title_generation"})
    daemon.stop()
    assert [tool_names(chat) for chat in scripted.chats] == [[], []]
    assert not (daemon.state / "memory.sqlite").exists()


def test_every_call_is_audited_without_its_arguments(start_daemon, scripted):
    config = f'api_keys = ["key-of-anna"]\n{scripted_server(deny=["fail"])}'
    daemon = start_daemon(scripted, config)
    scripted.script = calls_once(
        ("echo", {"text": "private"}), ("echo", {}), ("fail", {}), ("write", {"path": "private"})
    )
    headers = {"Authorization": "Bearer key-of-anna", "X-MCP-User": "anna", "X-MCP-Ask": "never"}
    daemon.chat("m", "go", headers=headers)
    daemon.stop()

    file = daemon.state / "audit.jsonl"
    lines = json_lines(file)
    assert {(line["tool"], line["decision"], line["outcome"]) for line in lines} == {
        ("echo", "allowed", "done"),
        ("echo", "invalid_arguments", "not_run"),
        ("fail", "unknown_tool", "not_run"),
        ("write", "cannot_ask", "not_run"),
    }
    assert len(lines) == 4 and lines[0]["caller"]["user"] == "anna" and lines[0]["model"] == "m"
    assert "private" not in file.read_text() and "key-of-anna" not in file.read_text()
    assert file.stat().st_mode & 0o077 == 0


def test_the_audit_log_has_arguments_on_request_and_rotates(start_daemon, scripted):
    daemon = start_daemon(scripted, f"[state]\naudit_arguments = true\n{scripted_server()}")
    (daemon.state / "audit.jsonl").write_text("{}".ljust(10 << 20) + "\n")
    for word in ("older", "newer"):
        scripted.script = calls_once(("echo", {"text": word}))
        daemon.chat("m", "go")
    daemon.stop()
    assert json_lines(daemon.state / "audit.jsonl.1")[-1]["arguments"] == {"text": "older"}
    assert [line["arguments"] for line in json_lines(daemon.state / "audit.jsonl")] == [
        {"text": "newer"}
    ]
