"""A stdio MCP server that answers at once. Arguments: how many tools, and a file to count calls."""

import json
import sys
from pathlib import Path
from typing import Any

RESULT = "Forecast: sunny, 17 degrees, with a light wind from the west."
SUBJECTS = [
    "weather",
    "time",
    "tide",
    "pollen",
    "traffic",
    "sunrise",
    "population",
    "altitude",
    "currency",
    "holiday",
]


def tool(number: int) -> dict[str, Any]:
    series, index = divmod(number, len(SUBJECTS))
    subject = SUBJECTS[index]
    return {
        "name": f"get_{subject}" + (f"_{series:03}" if series else ""),
        "description": f"Returns the current {subject} of a city.",
        "inputSchema": {
            "type": "object",
            "properties": {"city": {"type": "string", "description": "The city's name"}},
            "required": ["city"],
        },
        "annotations": {"readOnlyHint": True, "openWorldHint": False},
    }


def answer(method: str, tools: int) -> dict[str, Any]:
    match method:
        case "initialize":
            about = {"name": "benchmark", "version": "1"}
            agreed = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
            return {"result": {"serverInfo": about, **agreed}}
        case "tools/list":
            return {"result": {"tools": [tool(number) for number in range(tools)]}}
        case "tools/call":
            return {"result": {"content": [{"type": "text", "text": RESULT}]}}
        case "ping":
            return {"result": {}}
    return {"error": {"code": -32601, "message": "no such method"}}


def main() -> None:
    with Path(sys.argv[2]).open("ab", buffering=0) as tally:
        for line in sys.stdin:
            request = json.loads(line)
            if request.get("method") == "tools/call":
                tally.write(b".")
            if "id" in request:
                reply = answer(request["method"], int(sys.argv[1]))
                print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    main()
