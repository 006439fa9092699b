"""/mcpd/metrics."""

import json
import shutil
import subprocess

import pytest

from harness.pool import scripted_table

NAME = 'a"b\\c'
LABEL = r'server="a\"b\\c"'


@pytest.fixture
def exposition(start_pool):
    pool = start_pool(scripted_table(json.dumps(NAME), "--tools", "sleep,fail"), NAME)
    pool.run(("sleep", {"seconds": 0.05}), ("fail", {}))
    return pool.daemon.http.get("/mcpd/metrics").text


def test_counts_what_happened(exposition):
    lines = [line.rsplit(" ", 1) for line in exposition.splitlines() if not line.startswith("#")]
    samples = {name.removeprefix("mcpd_"): float(value) for name, value in lines}
    expected = {
        "config_ok": 1,
        "active_turns": 0,
        'turn_duration_seconds_count{outcome="answered"}': 1,
        'turn_duration_seconds_count{outcome="failed"}': 0,
        "round_duration_seconds_count": 3,
        f'tool_call_duration_seconds_count{{{LABEL},outcome="done"}}': 1,
        f'tool_call_duration_seconds_count{{{LABEL},outcome="error"}}': 1,
        f'server_state{{{LABEL},state="ready"}}': 1,
        f'server_state{{{LABEL},state="failed"}}': 0,
        f"server_restarts_total{{{LABEL}}}": 0,
        f"tools{{{LABEL}}}": 2,
    }
    assert {name: samples.get(name) for name in expected} == expected
    slept = samples[f'tool_call_duration_seconds_sum{{{LABEL},outcome="done"}}']
    assert 0.05 <= slept <= samples['turn_duration_seconds_sum{outcome="answered"}']


@pytest.mark.skipif(not shutil.which("promtool"), reason="no promtool on PATH")
def test_passes_promtool(exposition):
    subprocess.run(["promtool", "check", "metrics"], input=exposition, text=True, check=True)


def test_needs_the_key(start_daemon, scripted):
    http = start_daemon(scripted, 'api_keys = ["open-sesame"]').http
    assert http.get("/mcpd/metrics").status_code == 401
    reply = http.get("/mcpd/metrics", headers={"Authorization": "Bearer open-sesame"})
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
