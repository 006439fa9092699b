"""`ollama-mcpd chat`, through a pseudo-terminal and through pipes."""

import json
import signal
import subprocess
import threading

import pexpect
import pytest

from harness import scripted_model
from harness.daemon import BINARY, server_table
from harness.pool import logged, members_of, scripted_table
from harness.processes import wait_for
from harness.scripted_ollama import calls, done, text

# The child does nothing between fork and exec that could wait for a thread.
pytestmark = pytest.mark.filterwarnings("ignore:.*forkpty:DeprecationWarning")

UP, LEFT = "\x1b[A", "\x1b[D"


class Terminal:
    def __init__(self, user, *args):
        self.child = pexpect.spawn(
            str(BINARY),
            ["chat", "--listen", user.listen, *args],
            env=user.env | {"TERM": "xterm"},
            encoding="utf-8",
            timeout=120,
            dimensions=(40, 200),
        )
        self.child.delaybeforesend = None
        self.greeting = self.until(">>> ")

    def until(self, shown):
        self.child.expect_exact(shown)
        return self.child.before

    def press(self, keys, until=">>> "):
        self.child.send(keys)
        return self.until(until)

    def enter(self, keys, until=">>> "):
        """Returns what follows the line, as far as the next prompt."""
        self.press(keys + "\r", until="\x1b[?2004l")
        return self.until(until)

    def leave(self, keys="quit\r"):
        self.child.send(keys)
        self.child.expect(pexpect.EOF)
        assert self.child.wait() == 0, self.child.before


@pytest.fixture
def terminal(user):
    opened = []

    def start(*args):
        opened.append(Terminal(user, *args))
        return opened[-1]

    yield start
    for each in opened:
        each.child.close(force=True)


@pytest.fixture(autouse=True)
def with_scripted_ollama(user, scripted):
    user.env["OLLAMA_URL"] = scripted.url


def once(user, *args, piped="", code=0):
    command = [BINARY, "chat", "--listen", user.listen, *args]
    result = subprocess.run(
        command, env=user.env, input=piped, capture_output=True, text=True, timeout=120
    )
    assert result.returncode == code, result.stderr
    return result


def said(scripted):
    """The conversation as the model last saw it."""
    return [m["content"] for m in scripted.chats[-1]["messages"] if m["role"] != "system"]


def calling(tool, **arguments):
    def script(body):
        last = body["messages"][-1]
        if last["role"] == "tool":
            return [text(f"Result: {last['content']}"), done()]
        return [calls((tool, arguments)), done()]

    return script


def test_a_tool_chat_with_real_ollama_and_no_daemon(user, terminal, ollama):
    user.env["OLLAMA_URL"] = ollama.url
    model = ollama.model({"@now": scripted_model.call("get_time", timezone="UTC")})
    chat = terminal("--model", model)
    assert "a daemon of its own" in chat.greeting
    shown = chat.enter("@now")
    assert "`clock/get_time` done" in shown
    assert "It is sunny in Paris." in shown

    assert "ollama pull absent" in chat.enter("/model absent")
    other = ollama.model({"@hello": ["Another", " voice."]})
    assert other in chat.enter("/model")
    chat.enter(f"/model {other}")
    assert "Another voice." in chat.enter("hi")
    chat.leave()


def test_uses_the_running_daemon_with_its_key(user, terminal, start_daemon, scripted, tmp_path):
    daemon = start_daemon(scripted, 'api_keys = ["open-sesame"]')
    user.share(daemon)
    chat = terminal()
    assert daemon.url in chat.greeting
    assert "Hello" in chat.enter("hi")
    assert "clock/get_time" in chat.enter("/tools")

    (tmp_path / "other.toml").write_text("")
    assert "a daemon of its own" in terminal("--config", str(tmp_path / "other.toml")).greeting

    daemon.stop()
    assert "no longer answers" in chat.enter("hi")
    chat.leave("\x04")


def test_editing_pasting_and_history(user, terminal, scripted):
    chat = terminal()
    assert "To leave" in chat.press("never mind\x03")
    chat.enter(f"caé 世界{LEFT * 4}f")
    chat.enter("\x1b[200~/etc/hosts has\r\ttwo lines\x1b[201~")
    assert said(scripted) == ["café 世界", "Hello", "/etc/hosts has\n\ttwo lines"]
    assert "no command /nonsense" in chat.enter("/nonsense")
    assert "/attach" in chat.enter("/help")
    chat.enter("/clear")
    chat.enter(UP * 5)
    assert said(scripted) == ["café 世界"]
    chat.leave("\x04")

    history = user.home / ".local/state/ollama-mcpd/chat_history"
    assert history.stat().st_mode & 0o077 == 0
    chat = terminal()
    chat.enter(UP + "!")
    assert said(scripted) == ["café 世界!"]
    chat.leave()
    user.run("forget")
    assert not history.exists()

    user.config_file.write_text('[chat]\nmemory = "ram"')
    chat = terminal()
    chat.enter("private")
    chat.leave()
    assert not history.exists()


def test_ctrl_c_stops_a_streaming_answer_or_a_tool(user, terminal, scripted, tmp_path):
    log = tmp_path / "server.log"
    user.config_file.write_text(scripted_table("kit", "--log", log))
    over = threading.Event()

    def stalling(body):
        yield text("The start")
        over.wait(120)

    chat = terminal()
    scripted.script = stalling
    chat.enter("one", until="The start")
    assert "Stopped." in chat.press("\x03")
    over.set()

    scripted.script = calling("sleep", seconds=300)
    chat.enter("two", until="`kit/sleep` running")
    wait_for(lambda: logged(log, "tools/call"), "the call")
    assert "Stopped." in chat.press("\x03")
    wait_for(lambda: logged(log, "notifications/cancelled"), "the server to be told")

    scripted.script = calling("echo", text="still here")
    assert "Result: still here" in chat.enter("three")
    assert said(scripted)[:3] == ["one", "The start", "three"]
    chat.leave()
    (start,) = logged(log, "start")
    assert not members_of(start["pid"])


def test_approval_needs_an_answer_typed_after_the_question(user, terminal, scripted, tmp_path):
    target = tmp_path / "written"
    user.config_file.write_text(scripted_table("kit", allow=[]))
    scripted.script = calling("write", path=str(target))
    question = "yes, no or always? "
    chat = terminal()
    assert str(target) in chat.enter("write it\ryes", until=question)
    assert "answer the question first" in chat.enter("/prompt any", until=question)
    chat.enter("no")
    assert not target.exists()

    chat.enter("again", until=question)
    assert "Result: wrote" in chat.enter("yes")
    assert target.read_text() == "written\n"
    chat.leave()


@pytest.mark.parametrize("beside_a_daemon", [False, True])
def test_prompts_and_resources(user, terminal, start_daemon, scripted, beside_a_daemon):
    config = server_table("all", "mcp-server-everything", "stdio")
    user.config_file.write_text(config)
    if beside_a_daemon:
        user.share(start_daemon(scripted, config))
    chat = terminal()
    assert "all/args-prompt" in chat.enter("/prompts")
    assert "/prompts lists them" in chat.enter("/prompt absent")
    chat.enter("/prompt args-prompt", until="city: ")
    chat.enter("San José", until="state (optional): ")
    assert "Hello" in chat.enter("")
    assert said(scripted) == ["What's weather in San José?"]

    listed = "demo://resource/static/document/architecture.md"
    resources = chat.enter("/resources")
    assert listed in resources
    assert "demo://resource/dynamic/text/{resourceId}" in resources
    assert "error: all:" in chat.enter("/attach all demo://absent")
    chat.enter(f"/attach {listed}")
    chat.enter("/attach all demo://resource/dynamic/text/7")
    chat.enter("Sum up")
    assert all(part in said(scripted)[-1] for part in ("Architecture", "Resource 7", "Sum up"))
    chat.enter("Thanks")
    assert said(scripted)[-1] == "Thanks"
    chat.leave()


def test_foreign_text_cannot_steer_the_terminal(terminal, scripted):
    def chunk(content):
        return b'{"message": {"role": "assistant", "content": "%s"}, "done": false}\n' % content

    chat = terminal()
    scripted.script = lambda body: [
        text("", thinking="\x1b]0;title\x07"),
        *map(chunk, (b"\\u001b", b"[2J \xc2", b"\x9b2J caf\xc3", b"\xa9")),
        done(),
    ]
    shown = chat.enter("hi")
    assert r"\u001b]0;title\u0007" in shown
    assert r"\u001b[2J \u009b2J café" in shown
    scripted.script = lambda body: (400, {"error": "bad \x1b[2J"})
    assert r"error: bad \u001b[2J" in chat.enter("hi")
    chat.leave()


def test_the_line_is_redrawn_on_resuming_and_a_kill_restores_the_terminal(terminal):
    chat = terminal()
    chat.press("half a line", until="half a line")

    def redrawn():
        chat.child.kill(signal.SIGCONT)  # it has an effect only while a key is awaited
        return chat.child.expect_exact([pexpect.TIMEOUT, ">>> half a line"], timeout=1)

    wait_for(redrawn, "the line to be redrawn")
    chat.press("!", until="!")
    assert not chat.child.getecho()
    chat.child.kill(signal.SIGTERM)
    chat.child.expect(pexpect.EOF)
    assert chat.child.getecho()


def test_answers_once_with_the_answer_alone_on_standard_output(user, scripted):
    user.config_file.write_text(scripted_table("kit"))
    scripted.script = calling("echo", text="a\nb")
    result = once(user, "Sum", "up:", piped="the text\n")
    assert said(scripted)[0] == "Sum up:\n\nthe text"
    assert result.stdout == "Result: a\nb\n"
    assert "`kit/echo` done" in result.stderr
    assert json.loads(once(user, "--json", piped="hi").stdout)["content"] == "Result: a\nb"


def test_one_answer_never_asks(user, scripted, tmp_path):
    user.config_file.write_text(scripted_table("kit", allow=[]))
    scripted.script = calling("write", path=str(tmp_path / "written"))
    result = once(user, "write it")
    assert "Approval" not in result.stdout
    assert "allow" in result.stdout
    assert not (tmp_path / "written").exists()


def test_one_answer_fails_with_a_reason(user, scripted):
    assert "no prompt" in once(user, code=2).stderr
    scripted.script = lambda body: [text("Half")]
    result = once(user, "hi", code=1)
    assert result.stdout.startswith("Half")
    assert "without finishing" in result.stderr
    scripted.capabilities = ["embedding"]
    assert "ollama pull" in once(user, "hi", code=1).stderr
    scripted.stop()
    assert "cannot reach Ollama" in once(user, "hi", code=1).stderr
