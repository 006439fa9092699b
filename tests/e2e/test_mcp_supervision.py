"""A server's life: restarts, laziness, reloads, and that nothing outlives it."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.daemon import server_table
from harness.pool import logged, members_of, processes, scripted_table
from harness.processes import wait_for


def reload(pool, config):
    pool.daemon.config_file.write_text(config)
    pool.daemon.process.send_signal(signal.SIGHUP)


def watcher_of(pool):
    daemon = pool.daemon.process.pid
    (pid,) = (p for p, up, _, line in processes() if up == daemon and line.endswith(" watcher"))
    return pid


def test_a_crash_is_reported_not_replayed_and_the_next_call_works(start_pool, tmp_path):
    log = tmp_path / "log"
    pool = start_pool(scripted_table("it", "--log", log), "it")
    for _ in range(6):  # more than a crash loop is allowed
        crashed, echoed = pool.run(("crash", {}), ("echo", {"text": "back"}))
        assert "exited with status 3" in crashed and "may or may not" in crashed
        assert echoed == "back"
    assert len(logged(log, "tools/call")) == 12
    status = pool.status("it")
    assert (status["restarts"], status["last_stderr"][-1]) == (6, "crashing on request")


def test_a_frozen_server_is_replaced(start_pool):
    pool = start_pool(scripted_table("it", timeout=2), "it")
    frozen = pool.pid()
    os.kill(frozen, signal.SIGSTOP)
    assert "timed out" in pool.call("echo", text="anyone?")
    pool.until("it", "ready", restarts=1)
    assert pool.pid() != frozen
    assert not members_of(frozen)


def test_a_chat_waits_for_a_new_server_but_not_for_a_mute_one(start_pool, tmp_path):
    gate = tmp_path / "gate"
    pool = start_pool(
        server_table("mute", "sleep", "300") + scripted_table("slow", "--start-after", gate)
    )
    with ThreadPoolExecutor() as threads:
        early = threads.submit(pool.call, "echo", text="waited")
        assert pool.status("slow")["state"] == "starting"
        gate.touch()
        assert early.result() == "waited"
    assert pool.call("echo", text="again") == "again"
    assert pool.status("mute")["state"] == "starting"


@pytest.mark.parametrize("ending", ["crash", "stop", "kill", "kill with a new watcher"])
def test_nothing_survives(start_pool, ending):
    pool = start_pool(scripted_table("it", "--stubborn"), "it")
    if ending == "kill with a new watcher":
        os.kill(watcher_of(pool), signal.SIGKILL)
        pool.call("crash")
    group, watcher = pool.pid(), watcher_of(pool)
    assert len(members_of(group)) == 2

    if ending == "crash":
        pool.call("crash")
        pool.until("it", "ready", restarts=1)
        assert not members_of(group)
    elif ending == "stop":
        pool.daemon.stop()
        assert not members_of(group, watcher)
    else:
        pool.daemon.kill()
        wait_for(lambda: not members_of(group, watcher), "the watcher to end the server")


def test_a_lazy_server_runs_only_when_needed(start_pool, tmp_path):
    log = tmp_path / "log"

    def config(tools):
        return scripted_table("it", "--log", log, "--tools", tools, lazy=True, idle_timeout=1)

    def starts_once_idle():
        pool.until("it", "idle")
        pids = [entry["pid"] for entry in logged(log, "start")]
        wait_for(lambda: not members_of(*pids), "the server to end")
        return len(pids)

    pool = start_pool(config("echo"))
    assert starts_once_idle() == 1

    pool.daemon.stop()
    pool.daemon.start()
    assert starts_once_idle() == 1
    assert pool.tools() == ["echo"]
    (remembered,) = (pool.daemon.state / "catalogs").iterdir()
    assert remembered.stat().st_mode & 0o077 == 0

    assert pool.call("echo", text="awake") == "awake"
    assert starts_once_idle() == 2

    pool.daemon.stop()
    pool.daemon.config_file.write_text(config("about"))
    pool.daemon.start()
    assert starts_once_idle() == 3
    assert pool.tools() == ["about"]


def test_a_reload_restarts_only_what_changed_and_lets_calls_finish(start_pool, tmp_path):
    log, gate = tmp_path / "log", tmp_path / "gate"

    def config(instructions, **policy):
        return scripted_table("same", "--tools=about,fail", **policy) + scripted_table(
            "changed", "--tools=wait_for_file,echo", "--log", log, "--instructions", instructions
        )

    gone = scripted_table("gone", "--tools=image", "--log", tmp_path / "gone")
    pool = start_pool(config("old") + gone, "same", "changed", "gone")
    same = pool.pid()
    with ThreadPoolExecutor() as threads:
        plan = ("wait_for_file", {"path": str(gate)}), ("echo", {"text": "after"})
        chat = threads.submit(pool.run, *plan)
        wait_for(lambda: logged(log, "tools/call"), "the first call")
        reload(pool, config("new", deny=["fail"]))
        wait_for(lambda: not pool.status("gone"), "the reload")
        assert len(logged(log, "start")) == 1
        gate.touch()
        assert chat.result() == ["the file is there", "after"]

    old, new = (call["pid"] for call in logged(log, "tools/call"))
    assert old != new and pool.pid() == same
    assert sorted(pool.tools()) == ["about", "echo", "wait_for_file"]
    removed = logged(tmp_path / "gone", "start")[0]["pid"]
    wait_for(lambda: not members_of(old, removed), "the old servers to end")


def test_a_reload_tries_a_failed_server_again(start_pool, tmp_path):
    config = scripted_table("it", cwd=str(tmp_path / "later"))
    pool = start_pool(config)
    pool.until("it", "failed")
    (tmp_path / "later").mkdir()
    reload(pool, config)
    pool.until("it", "ready")
