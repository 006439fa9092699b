"""The calling evaluation, run against a scripted Ollama."""

import json
import os
import subprocess
import sys

import pytest

from harness.processes import ROOT
from harness.scripted_ollama import calls, done, text

TOOL = {
    "name": "hotel.book",
    "inputSchema": {
        "type": "object",
        "properties": {"city": {"type": "string"}, "nights": {"type": "integer"}, "guest": {}},
        "required": ["city"],
    },
}
ACCEPTED = {"city": ["New York"], "nights": [1, ""], "guest": [{"name": ["Ana"]}, ""]}


@pytest.fixture
def evaluate(scripted, tmp_path):
    """evaluate(queries, arms) runs a case for each query, and returns "arm query" if passed."""

    def run(queries, *arms):
        expected = [{"name": TOOL["name"], "accepted": ACCEPTED}]
        cases = [{"id": q, "query": q, "tools": [TOOL], "expected": expected} for q in queries]
        (tmp_path / "calling").mkdir(exist_ok=True)
        (tmp_path / "calling/dev.jsonl").write_text("\n".join(map(json.dumps, cases)))
        command = [sys.executable, ROOT / "tests/evaluation/calling.py", "leaderboard", *arms]
        command += ["--data", tmp_path, "--replies", tmp_path / "replies"]
        command += ["--ollama-url", scripted.url, "--model", "m"]
        env = os.environ | {"PYTHONPATH": str(ROOT / "tests/e2e")}
        lines = subprocess.check_output(command, env=env, text=True).splitlines()
        return {line.removesuffix(": passed") for line in lines if line.endswith(": passed")}

    return run


def test_scores_by_the_leaderboards_rules(scripted, evaluate):
    replies = {
        "spelling": [{"city": "new-york"}],
        "nested": [{"city": "New York", "nights": 1.0, "guest": {"name": "ana"}}],
        "wrong value": [{"city": "York"}],
        "wrong nested value": [{"city": "New York", "guest": {"name": "Bo"}}],
        "wrong type": [{"city": "New York", "nights": True}],
        "missing": [{"nights": 1}],
        "unlisted": [{"city": "New York", "pets": 0}],
        "twice": [{"city": "New York"}] * 2,
        "none": [],
    }
    scripted.script = lambda body: [
        calls(*[(TOOL["name"], each) for each in replies[body["messages"][-1]["content"]]]),
        done(),
    ]
    assert evaluate(replies, "alone") == {"alone spelling", "alone nested"}


def test_scores_what_reaches_the_server_and_generates_each_reply_once(scripted, evaluate):
    arguments = {"city": "New York", "nights": "1"}

    def script(body):
        if "tools" in body:
            return [calls((body["tools"][0]["function"]["name"], arguments)), done()]
        call = json.dumps({"name": "hotel_book", "arguments": arguments})
        return [text(f"<tool_call>{call}</tool_call>"), done()]

    scripted.script = script
    assert evaluate(["book"], "alone", "native", "prompt") == {"native book", "prompt book"}
    assert evaluate(["book"], "native") == {"native book"}
    assert len(scripted.chats) == 3
