"""A stdio MCP server that misbehaves on request. It needs only the standard library.

Each tool below says what it does. With --log, every start and every message received (calls and
cancellations among them) is appended to a file as one line of JSON, with the process id as "pid".
SIGUSR1 makes it write half a line, which spoils the next message.
"""

import argparse
import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time

MODERN = "2026-07-28"
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAA"
    "DUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
READS = {"readOnlyHint": True, "openWorldHint": False}
TOOLS = {}


def tool(annotations=READS, **types):
    """Offers a method of Server as a tool. Parameters without a default are required."""

    def register(function):
        required = list(types)[: len(types) - len(function.__defaults__ or ())]
        TOOLS[function.__name__] = {
            "name": function.__name__,
            "description": function.__doc__,
            "inputSchema": {
                "type": "object",
                "properties": {name: {"type": kind} for name, kind in types.items()},
                "required": required,
            },
            "annotations": annotations,
        }
        return function

    return register


def says(text):
    return {"content": [{"type": "text", "text": text}]}


def append(path, line):
    with open(path, "a") as file:
        file.write(line + "\n")


class RefusalError(Exception):
    """Becomes a JSON-RPC error: code, message and perhaps data."""


class Server:
    """The protocol without a transport: `receive` takes a message and the way to answer it."""

    def __init__(self, options):
        self.options = options
        self.tools = [TOOLS[name] for name in options.tools or TOOLS]
        if options.catalog:
            with open(options.catalog) as file:
                listed = json.load(file)
            self.tools = listed["tools"] if isinstance(listed, dict) else listed
        self.current = threading.local()
        self.responses = queue.Queue()
        self.subscribed = not options.modern
        self.log({"method": "start"})

    def log(self, message):
        if self.options.log:
            append(self.options.log, json.dumps({**message, "pid": os.getpid()}))

    def receive(self, message, write):
        if "method" not in message:
            return self.responses.put(message)
        if "id" not in message:
            return None
        self.current.write, self.current.params = write, message.get("params", {})
        try:
            result = self.answer(message["method"], self.current.params)
            if result is not None:
                self.send(result=result, id=message["id"])
        except RefusalError as refusal:
            error = dict(zip(("code", "message", "data"), refusal.args, strict=False))
            self.send(error=error, id=message["id"])

    def send(self, **message):
        self.current.write(json.dumps({**message, "jsonrpc": "2.0"}).encode())

    def answer(self, method, params):
        about = {
            "capabilities": {"tools": {"listChanged": True}},
            "serverInfo": {"name": "scripted", "version": "1"},
            "instructions": self.options.instructions,
        }
        match method, self.options.modern:
            case "server/discover", True:
                return {"supportedVersions": [MODERN], **about}
            case "subscriptions/listen", True:
                self.subscribed = True
                return self.send(method="notifications/subscriptions/acknowledged")
            case "initialize", True:
                raise RefusalError(-32022, "Unsupported version", {"supported": [MODERN]})
            case "initialize", False:
                return {"protocolVersion": self.options.version, **about}
            case "tools/list", _:
                return self.page(int(params.get("cursor") or 0))
            case "tools/call", _:
                return self.call(params["name"], params.get("arguments", {}))
        raise RefusalError(-32601, "Method not found")

    def page(self, start):
        end = start + (self.options.page_size or len(self.tools))
        page = {"tools": self.tools[start:end]}
        if end < len(self.tools) or self.options.cyclic:
            page["nextCursor"] = str(end) if end < len(self.tools) else ""
        return page

    def call(self, name, arguments):
        if not any(listed["name"] == name for listed in self.tools):
            raise RefusalError(-32602, f"Unknown tool: {name}")
        if self.options.catalog or name not in TOOLS:
            return says(f"{name} was called with {json.dumps(arguments, sort_keys=True)}")
        result = getattr(self, name)(**arguments)
        return says(result) if isinstance(result, str) else result

    @tool(text="string")
    def echo(self, text):
        """Returns the text."""
        return text

    @tool(seconds="number")
    def sleep(self, seconds):
        """Answers after a while."""
        time.sleep(seconds)
        return "slept"

    @tool(path="string")
    def wait_for_file(self, path):
        """Answers once the file exists."""
        while not os.path.exists(path):
            time.sleep(0.02)
        return "the file is there"

    @tool({"readOnlyHint": False}, path="string", text="string", seconds="number")
    def write(self, path, text="written", seconds=0):
        """Appends a line to a file, then answers after a while."""
        append(path, text)
        time.sleep(seconds)
        return f"wrote {text}"

    @tool({"readOnlyHint": True}, url="string")
    def fetch(self, url):
        """Read-only but open-world. It only pretends."""
        return f"fetched {url}"

    @tool()
    def fail(self):
        """Returns an error result."""
        return {**says("it went wrong"), "isError": True}

    @tool()
    def crash(self):
        """Exits without answering."""
        print("crashing on request", file=sys.stderr, flush=True)
        os._exit(3)

    @tool(size="integer")
    def big(self, size):
        """Returns numbered lines, this many bytes in all."""
        return "".join(f"line {n:05} {'x' * 88}\n" for n in range(size // 100 + 1))[:size]

    @tool()
    def image(self):
        """Returns a picture of one pixel."""
        return {"content": [{"type": "image", "data": PIXEL, "mimeType": "image/png"}]}

    @tool(steps="integer", seconds="number")
    def progress(self, steps=3, seconds=0):
        """Reports each step, with a pause after it."""
        token = self.current.params.get("_meta", {}).get("progressToken")
        for step in range(1, steps + 1):
            report = {"progress": step, "total": steps, "message": f"step {step}"}
            self.send(method="notifications/progress", params={"progressToken": token, **report})
            time.sleep(seconds)
        return "finished"

    @tool()
    def about(self):
        """Returns the process id, folder, arguments and environment as JSON."""
        return json.dumps(
            {"pid": os.getpid(), "cwd": os.getcwd(), "args": sys.argv, "env": dict(os.environ)}
        )

    @tool(name="string")
    def add_tool(self, name):
        """Changes the catalog, and says so."""
        self.tools = [*self.tools, {**TOOLS["fail"], "name": name}]
        if self.subscribed:
            self.send(method="notifications/tools/list_changed")
        return "added"

    @tool()
    def ask(self):
        """Asks the user for a city, and returns what they did."""
        form = {"type": "object", "properties": {"city": {"type": "string", "default": "Oslo"}}}
        params = {"message": "Where do you live?", "requestedSchema": form}
        question = {"method": "elicitation/create", "params": params}
        if not self.options.modern:
            self.send(id="question", **question)
            return self.responses.get()["result"]["action"]
        if responses := self.current.params.get("inputResponses"):
            return responses["home"]["action"]
        return {"resultType": "input_required", "inputRequests": {"home": question}}

    @tool()
    def garble(self):
        """Writes junk and floods stderr, then answers with bytes that are not UTF-8."""
        write = self.current.write
        for junk in (b"Listening...", b'{"id": 1, "res', b"[1, {}]", b"\xff\0{", b"[" * 9999):
            write(junk)
        sys.stderr.write("noise\n" * 50_000)
        self.current.write = lambda line: write(line.replace(b"?", b"\xff"))
        return "bad ? byte, lone \ud800 surrogate"


def parse_options(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--log", metavar="FILE")
    add("--tools", type=lambda names: names.split(","), help="offer only these, as in echo,write")
    add("--catalog", metavar="FILE", help="offer this tools/list result; calls are echoed")
    add("--instructions", default="")
    add("--modern", action="store_true", help=f"speak only {MODERN}")
    add("--version", default="2025-11-25", help="the legacy revision to speak")
    add("--probe", choices=["refuse", "ignore", "die"], default="refuse")
    add("--page-size", type=int)
    add("--cyclic", action="store_true", help="the last page points to the first")
    add("--start-after", metavar="FILE", help="read nothing until this file exists")
    add("--stubborn", action="store_true", help="with a child, outlive SIGTERM and end of input")
    return parser.parse_args(arguments)


def main():
    options = parse_options()
    if options.stubborn:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        subprocess.Popen(["sleep", "300"])
    signal.signal(signal.SIGUSR1, lambda *_: os.write(1, b'\xff{"jsonrpc": "2.0", "id'))
    server = Server(options)
    if options.start_after:
        server.wait_for_file(options.start_after)
    lock = threading.Lock()

    def write(line):
        with lock:
            sys.stdout.buffer.write(line + b"\n")
            sys.stdout.buffer.flush()

    for line in sys.stdin.buffer:
        message = json.loads(line)
        server.log(message)
        if message.get("method") == "tools/call":
            threading.Thread(target=server.receive, args=(message, write), daemon=True).start()
        elif message.get("method") != "server/discover" or options.probe == "refuse":
            server.receive(message, write)
        elif options.probe == "die":
            sys.stdin.buffer.readline()  # as some releases of the Python SDK do
            os._exit(1)
    time.sleep(300 if options.stubborn else 0)
    os._exit(0)


if __name__ == "__main__":
    main()
