"""The daemon as a process: start, reload, stop, and what it tells systemd."""

import os
import signal
import socket
import stat
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.daemon import BINARY
from harness.processes import is_listening, wait_for
from harness.scripted_ollama import calls, done, text


def status(daemon, **options):
    return daemon.http.get("/mcpd/status", **options).json()


def server_names(daemon):
    return [server["name"] for server in status(daemon)["servers"]]


def ask_the_time(body):
    if body["messages"][-1]["role"] == "tool":
        return [text(body["messages"][-1]["content"]), done()]
    return [calls((body["tools"][0]["function"]["name"], {"timezone": "Asia/Tokyo"})), done()]


def test_with_no_config_it_calls_the_clock_quietly_and_keeps_its_state_private(
    start_daemon, scripted
):
    scripted.script = ask_the_time
    daemon = start_daemon(scripted, env={"LOG_LEVEL": "info"})
    assert "JST" in daemon.chat("m", "Time at my secret place?")["message"]["content"]
    assert daemon.http.get("/mcpd/health").json() == {"status": "ok"}

    report = status(daemon)
    assert report["ollama"] == scripted.url
    assert [(s["name"], s["state"]) for s in report["servers"]] == [("clock", "ready")]
    assert "clock" in [span["server"] for span in report["turns"]["recent"][0]["spans"]]
    assert "secret place" not in str(report)
    assert "Tokyo" not in str(report)
    tool = daemon.http.get("/mcpd/tools").json()["tools"][0]
    assert (tool["server"], tool["permission"]) == ("clock", "allow")
    assert tool["tokens"] > 0

    daemon.stop()
    assert [line for line in daemon.log().splitlines() if "is ready" not in line][1:] == []
    paths = [daemon.state, *daemon.state.rglob("*")]
    assert len(paths) > 1
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_a_new_file_and_a_changed_import_are_picked_up(start_daemon, scripted, tmp_path):
    daemon = start_daemon(scripted)
    theirs = tmp_path / "mcp.json"
    daemon.config_file.write_text(f"import = ['{theirs}']\n[servers.clock]")
    wait_for(lambda: status(daemon)["config_warnings"], "the config to be read")
    theirs.write_text('{"mcpServers": {"added": {"command": "no-such-program"}}}')
    wait_for(lambda: server_names(daemon) == ["added", "clock"], "the import to be read")


def test_a_broken_edit_keeps_the_old_config_until_it_is_mended(start_daemon, scripted):
    daemon = start_daemon(scripted, "api_keys = ['first-key']")
    first, second = ({"Authorization": f"Bearer {key}-key"} for key in ("first", "second"))

    daemon.config_file.write_text("api_keys = ['second-key']\nlisen = 1")
    daemon.process.send_signal(signal.SIGHUP)
    error = wait_for(lambda: status(daemon, headers=first)["config_error"], "the error")
    assert 'config.toml:2: lisen: unknown key; did you mean "listen"?' in error
    assert error in daemon.log()

    daemon.config_file.write_text("api_keys = ['second-key']")
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "servers" in status(daemon, headers=second), "the new key")
    assert status(daemon, headers=second)["config_error"] == ""
    assert daemon.http.get("/mcpd/status", headers=first).status_code == 401


def test_a_reload_cannot_unguard_the_port_that_is_really_bound(start_daemon, scripted):
    # Loopback too, but not by its spelling, so the test opens nothing to the network.
    exposed = "listen = '[::ffff:127.0.0.1]:0'\napi_keys = ['the-key']"
    daemon = start_daemon(scripted, exposed, listen="")
    daemon.config_file.write_text("listen = '127.0.0.1:0'")
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "until a restart" in daemon.log(), "the refusal")
    assert daemon.http.get("/mcpd/status").status_code == 401


def test_sigterm_lets_a_chat_finish_with_its_tools(start_daemon, scripted):
    release = threading.Event()
    scripted.script = lambda body: release.wait(60) and ask_the_time(body)
    daemon = start_daemon(scripted)
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(daemon.chat, "m", "Time?")
        wait_for(lambda: scripted.chats, "the chat to begin")
        daemon.process.terminate()
        wait_for(lambda: not is_listening(daemon.port), "the port to close")
        release.set()
        assert "JST" in reply.result()["message"]["content"]
    assert daemon.process.wait(60) == 0


def test_a_taken_port_is_an_error(start_daemon, scripted):
    daemon = start_daemon(scripted)
    command = [BINARY, "serve", "--listen", f"127.0.0.1:{daemon.port}"]
    second = subprocess.run(command, env=daemon.env, capture_output=True, text=True, timeout=60)
    assert second.returncode == 1
    assert f"port {daemon.port}: Address already in use" in second.stderr
    assert "Sanitizer" not in second.stderr


def test_a_state_folder_that_cannot_be_made_stops_no_chat(start_daemon, scripted, tmp_path):
    (tmp_path / "file").touch()
    scripted.script = ask_the_time
    daemon = start_daemon(scripted, env={"XDG_STATE_HOME": str(tmp_path / "file")})
    assert "JST" in daemon.chat("m", "Time?")["message"]["content"]
    wait_for(lambda: status(daemon)["storage_error"], "the storage error")


@pytest.mark.parametrize("abstract", [False, True] if os.uname().sysname == "Linux" else [False])
def test_systemd_hears_of_every_change_and_its_watchdog_is_fed(
    start_daemon, scripted, tmp_path_factory, abstract
):
    path = str(tmp_path_factory.mktemp("n") / "s")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0" + path if abstract else path)
        systemd.settimeout(60)

        def next_news():
            while (message := systemd.recv(4096).decode()) == "WATCHDOG=1":
                pass
            return message

        env = {"NOTIFY_SOCKET": "@" + path if abstract else path, "WATCHDOG_USEC": "1000000"}
        daemon = start_daemon(scripted, env=env)
        assert next_news() == f"READY=1\nSTATUS=listening on {daemon.url}"
        assert [systemd.recv(4096) for _ in range(2)] == [b"WATCHDOG=1"] * 2

        daemon.config_file.write_text("lisen = 1")
        daemon.process.send_signal(signal.SIGHUP)
        assert next_news().startswith("RELOADING=1\nMONOTONIC_USEC=")
        assert next_news().startswith("READY=1\nSTATUS=keeping the old config")
        daemon.stop()
        assert "STOPPING=1" in (next_news() for _ in range(3))


def test_a_clean_stop_is_logged_as_one(start_daemon, scripted):
    daemon = start_daemon(scripted, env={"LOG_LEVEL": "debug"})
    wait_for(lambda: "server clock is ready with 1 tool\n" in daemon.log(), "the clock")
    daemon.stop()
    assert "server clock is stopped" in daemon.log()
    assert "is failed" not in daemon.log()
