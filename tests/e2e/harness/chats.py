"""Shorthand for tests of the loop."""

import json
import sys

from .daemon import server_table
from .processes import ROOT
from .scripted_ollama import calls, done, text

SCRIPTED_SERVER = ROOT / "tests/e2e/servers/scripted.py"


def scripted_server(name="box", *args, **keys):
    return server_table(name, sys.executable, SCRIPTED_SERVER, *args, **keys)


def user(content):
    return {"role": "user", "content": content}


def results(body):
    """The tool results that a request to Ollama holds."""
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


def tool_names(body):
    return [tool["function"]["name"] for tool in body.get("tools", [])]


def calls_once(*pairs, answer="Done."):
    """A script that makes these calls, and answers when it has results."""

    def script(body):
        has_results = body["messages"][-1]["role"] == "tool"
        return [text(answer) if has_results else calls(*pairs), done()]

    return script


def json_lines(file):
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def streamed(daemon, messages, model="m", **fields):
    """The chunks of a streamed /api/chat reply."""
    response = daemon.http.post("/api/chat", json={"model": model, "messages": messages, **fields})
    assert response.status_code == 200, response.text
    return [json.loads(line) for line in response.text.split("\n") if line]


def joined(chunks, key="content"):
    return "".join(chunk.get("message", {}).get(key, "") for chunk in chunks)
