"""Drives a daemon's MCP servers through chats, and looks at what becomes of them."""

import json
import subprocess
import sys
from pathlib import Path

from .daemon import server_table
from .processes import wait_for
from .scripted_ollama import calls, done, text

SERVERS = Path(__file__).resolve().parents[1] / "servers"
ON_LOOPBACK = {"NODE_OPTIONS": f"--require {json.dumps(str(SERVERS / 'loopback.cjs'))}"}


def scripted_table(name, *args, **keys):
    return server_table(
        name, sys.executable, "-S", SERVERS / "scripted.py", *args, **{"allow": ["*"], **keys}
    )


def url_table(name, url, more=""):
    return f'[servers.{name}]\nurl = "{url}"\nallow = ["*"]\n{more}\n'


def obey(body):
    """A model that makes the calls that the question lists, one a round, and repeats results."""
    plan = json.loads(next(m["content"] for m in body["messages"] if m["role"] == "user"))
    results = [m["content"] for m in body["messages"] if m["role"] == "tool"]
    if len(results) < len(plan):
        return [calls(plan[len(results)]), done()]
    return [text(json.dumps(results)), done()]


class Pool:
    """A daemon whose model is `obey`."""

    def __init__(self, daemon):
        self.daemon = daemon

    def run(self, *plan):
        """One chat that makes these (tool, arguments) calls. Returns what the model was told."""
        return json.loads(self.daemon.chat("m", json.dumps(plan))["message"]["content"])

    def call(self, tool, /, **arguments):
        return self.run((tool, arguments))[0]

    def pid(self, tool="about"):
        return json.loads(self.call(tool))["pid"]

    def tools(self):
        return [tool["name"] for tool in self.daemon.http.get("/mcpd/tools").json()["tools"]]

    def status(self, name):
        servers = self.daemon.http.get("/mcpd/status").json()["servers"]
        return next((server for server in servers if server["name"] == name), {})

    def until(self, name, state, restarts=0):
        """Waits for that state, after at least so many restarts, and returns the status."""

        def reached():
            status = self.status(name)
            return status.get("state") == state and status["restarts"] >= restarts and status

        return wait_for(reached, f"{name} to be {state}")


def logged(log, method):
    """The entries in a scripted server's --log for one method, or for "start"."""
    lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return [entry for entry in map(json.loads, lines) if entry.get("method") == method]


def processes():
    """(id, parent, group, command) of every process that is not a zombie."""
    columns = "stat=,pid=,ppid=,pgid=,args="
    listing = subprocess.check_output(["ps", "-Aww", "-o", columns], text=True, errors="replace")
    rows = [line.split(None, 4) for line in listing.splitlines()]
    return [(int(r[1]), int(r[2]), int(r[3]), r[4]) for r in rows if not r[0].startswith("Z")]


def members_of(*groups):
    return [pid for pid, _, group, _ in processes() if group in groups]
