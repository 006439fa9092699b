"""init, doctor, status, tools, call and forget."""

import json
import os
import pty
import re
import signal
import subprocess

import tomllib

from harness.daemon import BINARY, server_table
from harness.processes import ROOT, wait_for
from harness.scripted_ollama import calls, done, text


def files_table(notes, **keys):
    return server_table("files", "mcp-server-filesystem", notes, **keys)


def write_cursor_config(user):
    file = user.home / ".cursor/mcp.json"
    file.parent.mkdir()
    file.write_text(json.dumps({"mcpServers": {"t": {"command": str(BINARY), "args": ["clock"]}}}))


def on_a_terminal(user, *args, typed=b""):
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    subprocess.run([BINARY, *args], env=user.env, stdin=theirs, stdout=theirs, timeout=120)
    os.write(theirs, b"THE END")
    shown = b""
    while not shown.endswith(b"THE END"):
        shown += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    return shown.decode()


def findings(user, code):
    """The text of doctor's findings, by level and subject."""
    found = {}
    for each in user.json("doctor", code=code)["findings"]:
        assert each["level"] == "ok" or each["advice"], each
        found.setdefault((each["level"], each["subject"]), []).extend(
            [each["message"], each["advice"], *each["stderr"]]
        )
    return {key: "\n".join(lines) for key, lines in found.items()}


def test_usage(user):
    assert "doctor" in user.run("--help").stdout
    assert "doctor" in user.run(code=2).stderr
    assert "--bogus" in user.run("status", "--bogus", code=2).stderr
    user.config_file.write_text("\n[chat]\nmax_round = 3")
    error = user.run("serve", code=1).stderr
    assert 'config.toml:3: chat.max_round: unknown key; did you mean "max_rounds"?' in error


def test_the_man_page_has_every_command_and_flag(user):
    page = (ROOT / "packaging/ollama-mcpd.1").read_text().replace("\\-", "-")
    commands = re.findall(r"^  (\w+)  ", user.run("--help").stdout, re.MULTILINE)
    assert "chat" in commands
    for command in [*commands, "service install"]:
        assert re.search(rf'^\.B[IR]? "?{command}\b', page, re.MULTILINE), command
        usage = user.run(*command.split(), "--help").stdout
        for flag in set(re.findall(r"(?<= )--?[a-z][a-z-]*", usage)) - {"-h"}:
            assert f" {flag} " in page.replace("\n", " "), f"{command} {flag}"


def test_the_advice_on_allowing_a_tool_fits_the_file_that_defines_its_server(user, tmp_path):
    theirs = tmp_path / "mcp.json"
    entry = {"command": str(BINARY), "args": ["clock"], "ask": ["get_*"]}
    theirs.write_text(json.dumps({"mcpServers": {"t": entry}}))
    user.config_file.write_text(f"import = ['{theirs}']")

    def advice(*flags):
        return user.run("doctor", *flags, code=1).stdout

    imported = advice()
    assert '`allow = ["get_time"]` under `[servers.t]` in ollama-mcpd\'s own config' in imported
    assert "out of `ask` there or in the imported file" in imported
    assert '`"allow": ["get_time"]` in the entry `"t"` of the config' in advice("--config", theirs)


def test_init_writes_a_config_that_works_and_never_overwrites_one(user):
    write_cursor_config(user)
    found = user.json("init")["found"]
    assert [(f["program"], f["servers"], f["imported"]) for f in found] == [
        ("Cursor", ["t"], False)
    ]
    assert {tool["server"] for tool in user.json("tools")["tools"]} == {"clock"}

    user.config_file.write_text("# mine")
    assert "left as it is" in user.run("init", "--import", code=1).stderr
    assert user.config_file.read_text() == "# mine"

    user.config_file.unlink()
    user.run("init", "--import")
    assert {tool["server"] for tool in user.json("tools")["tools"]} == {"clock", "t"}


def test_on_a_terminal_init_asks_and_output_has_colour(user):
    write_cursor_config(user)
    assert "Cursor (~/.cursor/mcp.json): t" in on_a_terminal(user, "init", typed=b"y\n")
    assert tomllib.loads(user.config_file.read_text())["import"] == ["~/.cursor/mcp.json"]
    assert "\x1b[32mallow" in on_a_terminal(user, "tools", "--listen", user.listen)
    user.env["NO_COLOR"] = "1"
    assert "\x1b" not in on_a_terminal(user, "tools", "--listen", user.listen)


def test_tools_shows_policy_and_cost_and_names_a_server_that_is_down(user, notes):
    down = server_table("down", "no-such-program")
    user.config_file.write_text(files_table(notes, deny=["move_*"], lazy=True) + down)
    result = user.run("tools", code=1)
    assert re.search(r"files/write_file +ask +\d+", result.stdout)
    assert re.search(r"files/read_text_file +allow", result.stdout)
    assert "move_file" not in result.stdout
    assert "no-such-program" in result.stderr


def test_call_runs_a_tool_unless_the_config_withholds_it(user, notes):
    user.config_file.write_text(files_table(notes, deny=["move_file"]))
    note, new = notes / "note.txt", notes / "new.txt"
    result = user.run("call", "files/read_text_file", f"path={note}", "head=1")
    assert result.stdout == "The door code is 4711.\n"
    user.run("call", "files/write_file", json.dumps({"path": str(new), "content": "é"}))
    assert new.read_text() == "é"
    assert user.json("call", "files/read_text_file", f"path={notes}/none", code=1)["isError"]

    move = ["call", "files/move_file", f"source={note}", f"destination={notes}/moved"]
    assert "withholds" in user.run(*move, code=1).stderr
    assert note.exists()
    assert 'did you mean "files"' in user.run("call", "file/read_file", code=1).stderr
    assert "not valid JSON" in user.run("call", "files/read_file", "{a", code=1).stderr


def test_status_follows_the_daemon_even_through_a_broken_edit(user, start_daemon, scripted):
    assert "No daemon answers" in user.run("status", code=3).stderr
    daemon = start_daemon(scripted, "api_keys = ['the-key']")
    user.share(daemon)
    wait_for(lambda: re.search(r"clock +ready", user.run("status").stdout), "the clock")
    assert user.json("tools")["tools"]

    daemon.config_file.write_text("")
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "reloaded" in daemon.log(), "the reload")
    daemon.config_file.write_text("lisen = 1")
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "old config" in daemon.log(), "the refusal")
    assert "did you mean" in user.json("status", code=1)["config_error"]


def test_doctor_says_what_to_do_about_each_fault(user, scripted, tmp_path):
    user.env["TOKEN"] = "hush-hush-hush"
    user.listen = scripted.url.removeprefix("http://")
    user.config_file.write_text(
        server_table("absent", "no-such-program")
        + server_table("line", "npx -y some-server")
        + server_table("unset", "true", "${NOT_SET}")
        + server_table("folder", "mcp-server-filesystem", tmp_path / "gone")
        + server_table("crash", "sh", "-c", r"printf 'bad \033[31m %s\n' $0 >&2", "${TOKEN}")
    )
    found = findings(user, code=1)
    assert "PATH" in found["problem", "server absent"]
    assert 'args = ["FIRST"' in found["problem", "server line"]
    assert "NOT_SET is not set" in found["problem", "server unset"]
    assert f"{tmp_path}/gone does not exist" in found["problem", "server folder"]
    assert "[secret]" in found["problem", "server crash"]
    assert "hush" not in str(found)
    assert "in use" in found["problem", "port"]
    assert user.env["OLLAMA_URL"] in found["problem", "ollama"]

    user.config_file.write_text("listen: here")
    assert "YAML" in user.run("doctor", code=1).stdout


def test_doctor_weighs_models_against_the_catalog_and_its_allow_line_works(user, ollama, notes):
    roomy = ollama.model()
    small = ollama.model(parameters={"num_ctx": 1024})
    plain = ollama.model(template="{{ .Prompt }}")
    user.env["OLLAMA_URL"] = ollama.url
    user.config_file.write_text(files_table(notes, deny=["move-file"]))
    found = findings(user, code=0)
    assert "calls tools" in found["ok", f"model {roomy}:latest"]
    assert "num_ctx" in found["warning", f"model {small}:latest"]
    assert "in its prompt" in found["note", f"model {plain}:latest"]
    assert '"move-file" in `deny` matches none' in found["warning", "server files"]
    assert small not in ollama.http.get("/api/ps").text

    line = re.search(r"`(allow = .*?)`", found["note", "server files"])[1]
    user.config_file.write_text(f"{files_table(notes)}{line}\n[ollama]\nmodel = 'absent'")
    found = findings(user, code=1)
    assert ("note", "server files") not in found
    assert "ollama pull absent" in found["problem", "model absent"]


def test_doctor_notices_a_server_that_fails_only_in_the_daemon(user, start_daemon, scripted):
    user.share(start_daemon(scripted, server_table("mine", BINARY, "${MODE}")))
    user.env["MODE"] = "clock"
    found = findings(user, code=1)
    assert "running" in found["ok", "port"]
    assert "but not in the daemon" in found["problem", "server mine"]


def test_forget_leaves_no_result_on_disk(user, start_daemon, scripted):
    user.run("forget")

    def script(body):
        if body["messages"][-1]["role"] == "tool":
            return [text("Late."), done()]
        return [calls((body["tools"][0]["function"]["name"], {"timezone": "Asia/Tokyo"})), done()]

    def stored():
        return any(b"Tokyo" in f.read_bytes() for f in daemon.state.rglob("*") if f.is_file())

    scripted.script = script
    daemon = start_daemon(scripted)
    daemon.chat("m", "Time?")
    wait_for(stored, "the turn to be stored")
    user.share(daemon)
    user.run("forget")
    assert not stored()
