"""Child servers: how they are started and spoken to, and what their faults cost."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from harness.daemon import server_table
from harness.pool import SERVERS, logged, scripted_table
from harness.processes import wait_for


def test_the_clock_is_there_without_a_config(start_pool):
    pool = start_pool(None, "clock", env={"TZ": "America/Lima"})
    before = datetime.now(ZoneInfo("Asia/Kolkata"))
    there, here = pool.run(("get_time", {"timezone": "Asia/Kolkata"}), ("get_time", {}))
    assert before.replace(microsecond=0) <= datetime.strptime(
        there, "%A, %Y-%m-%d %H:%M:%S IST (UTC%z), in Asia/Kolkata"
    )
    assert "(UTC-0500)" in here
    for zone in ("Mars/Olympus", "Europe", "../zoneinfo/UTC", "leapseconds"):
        assert f'Unknown time zone "{zone}"' in pool.call("get_time", timezone=zone)


def test_a_child_gets_its_own_environment_folder_and_group_and_no_shell(start_pool, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/snake").symlink_to(sys.executable)
    config = server_table(
        "it", "snake", SERVERS / "scripted.py", "--instructions", "`id`; *", cwd=str(tmp_path)
    )
    config += f'env = {{ PATH = "{tmp_path}/bin", COLOUR = "red" }}'
    about = json.loads(start_pool(config, "it", env={"PRIVATE": "of the daemon"}).call("about"))
    assert about["env"]["COLOUR"] == "red" and about["env"]["HOME"] == os.environ["HOME"]
    assert not {"PRIVATE", "OLLAMA_URL"} & about["env"].keys()
    assert about["cwd"] == str(tmp_path.resolve())
    assert about["args"][-1] == "`id`; *"
    assert os.getpgid(about["pid"]) == about["pid"]


def test_servers_of_every_era_and_temper_connect(start_pool):
    kinds = {
        "oldest": (["--version", "2024-11-05"], "2024-11-05"),
        "silent": (["--probe", "ignore", "--version", "2025-03-26"], "2025-03-26"),
        "dying": (["--probe", "die", "--version", "2025-06-18"], "2025-06-18"),
        "modern": (["--modern"], "2026-07-28"),
    }
    pool = start_pool(
        "".join(scripted_table(name, "--tools=echo", *args) for name, (args, _) in kinds.items())
    )
    for name, (_, protocol) in kinds.items():
        status = pool.until(name, "ready")
        assert (status["protocol"], status["restarts"]) == (protocol, 0)
    assert pool.run(*((f"{name}_echo", {"text": name}) for name in kinds)) == list(kinds)


@pytest.mark.parametrize("era", [[], ["--modern"]])
def test_pages_changes_and_questions(start_pool, era):
    options = ["--tools=echo,ask,add_tool", "--page-size=2", "--cyclic", *era]
    pool = start_pool(scripted_table("it", *options), "it")
    assert sorted(pool.tools()) == ["add_tool", "ask", "echo"]

    pool.call("add_tool", name="fresh")
    wait_for(lambda: "fresh" in pool.tools(), "the new tool")

    told = pool.call("ask")
    assert "decline" in told and '"Where do you live?" (fields: city)' in told


def test_a_call_that_times_out_is_cancelled_and_the_server_stays(start_pool, tmp_path):
    log = tmp_path / "log"
    pool = start_pool(scripted_table("it", "--log", log, timeout=1), "it")
    assert "timed out after 1 s" in pool.call("sleep", seconds=600)
    (cancelled,) = wait_for(lambda: logged(log, "notifications/cancelled"), "the cancellation")
    assert cancelled["params"]["requestId"] == logged(log, "tools/call")[0]["id"]
    wait_for(lambda: len(logged(log, "tools/list")) > 1, "the check that it lives")
    assert len(logged(log, "start")) == 1


def test_junk_and_an_oversized_answer_spare_the_other_calls(start_pool, tmp_path):
    log, gate = tmp_path / "log", tmp_path / "gate"
    pool = start_pool(scripted_table("it", "--log", log), "it")
    with ThreadPoolExecutor() as threads:
        bystander = threads.submit(pool.call, "wait_for_file", path=str(gate))
        wait_for(lambda: logged(log, "tools/call"), "the first call")
        assert pool.call("garble").startswith("bad \ufffd byte, lone \ufffd")
        oversized = threads.submit(pool.call, "big", size=33 << 20)
        wait_for(lambda: len(logged(log, "tools/call")) == 3, "the third call")
        gate.touch()
        assert bystander.result() == "the file is there"
        assert "over the limit of 32 MiB" in oversized.result()
    status = pool.status("it")
    assert (status["state"], status["restarts"]) == ("ready", 0)
    assert status["last_stderr"][-1] == "noise"


def test_a_server_that_cannot_start_says_why_and_keeps_secrets(start_pool, tmp_path):
    (tmp_path / "plain").write_text("not a program")
    pool = start_pool(
        server_table("missing", "no-such-program")
        + server_table("plain", tmp_path / "plain")
        + server_table("lost", "sh", cwd=str(tmp_path / "nowhere"))
        + server_table("unset", "sh", "${NOT_SET_ANYWHERE}")
        + scripted_table("future", "--version", "2099-01-01")
        + server_table("blabs", "sh", "-c", "printenv TOKEN >&2; exit 7")
        + 'env = { TOKEN = "${TOKEN}" }',
        env={"TOKEN": "hunter2-hunter2"},
    )
    reasons = {
        "missing": '"no-such-program" was not found',
        "plain": "Permission denied",
        "lost": "nowhere, is not a folder",
        "unset": "NOT_SET_ANYWHERE",
        "future": "2099-01-01",
        "blabs": "exited with status 7",
    }
    for name, reason in reasons.items():
        assert reason in wait_for(lambda name=name: pool.status(name)["reason"], "a reason")
    assert pool.status("missing")["state"] == pool.status("unset")["state"] == "failed"
    assert pool.status("blabs")["last_stderr"][-1] == "[secret]"
    assert "hunter2" not in pool.daemon.log()
    assert pool.run() == []
