"""The cases of the calling evaluation, and how a reply is scored."""

import json
import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from catalogs import Json, tools_in

SEED = 1


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Json


@dataclass(frozen=True)
class Case:
    id: str
    query: str
    servers: dict[str, list[Json]]  # the MCP tools of each
    right_server: str
    # Calls of which any one is right, each {"name", "accepted"}. Empty if no call is.
    expected: list[Json]
    # Whether `accepted` lists every parameter that may be given, or only those that matter.
    exhaustive: bool

    def passes(self, calls: list[Call]) -> bool:
        if not self.expected:
            return not calls
        return len(calls) == 1 and any(self._fits(calls[0], each) for each in self.expected)

    def _fits(self, call: Call, expected: Json) -> bool:
        if call.name != expected["name"]:
            return False
        tools = [*self.servers[self.right_server], *self.tools()]
        schema = next(tool["inputSchema"] for tool in tools if tool["name"] == call.name)
        accepted = expected["accepted"]
        judged = {k: v for k, v in call.arguments.items() if self.exhaustive or k in accepted}
        return call.arguments.keys() >= {*schema.get("required", [])} and matches(judged, accepted)

    def tools(self) -> list[Json]:
        return [tool for tools in self.servers.values() for tool in tools]


def matches(value: Any, accepted: Any) -> bool:
    """Compares as the Berkeley leaderboard does. In an accepted object each key maps to a list of
    choices, where "" means that the key may be left out.
    """
    match value, accepted:
        case dict(), dict():
            return value.keys() <= accepted.keys() and all(
                any(matches(value.get(key, ""), choice) for choice in choices)
                for key, choices in accepted.items()
            )
        case list(), list():
            return len(value) == len(accepted) and all(map(matches, value, accepted))
        case str(), str():
            return _plain(value) == _plain(accepted)
    return bool(value == accepted) and isinstance(value, bool) == isinstance(accepted, bool)


def _plain(text: str) -> str:
    return re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"')


def _shuffled_lines(path: Path) -> list[Json]:
    """In a fixed order, so that a larger sample contains every smaller one."""
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    random.Random(SEED).shuffle(rows)
    return rows


def leaderboard_cases(data: Path) -> list[Case]:
    return [
        Case(row["id"], row["query"], {"tools": row["tools"]}, "tools", row["expected"], True)
        for row in _shuffled_lines(data / "calling/dev.jsonl")
    ]


def everyday_cases(data: Path) -> list[Case]:
    catalogs = sorted(data.glob("catalogs/*.json"))
    servers = {path.stem: tools_in(path) for path in catalogs}
    return [
        Case(row["id"], row["query"], servers, row["server"], row["expected"], False)
        for row in _shuffled_lines(Path(__file__).with_name("everyday_tasks.jsonl"))
    ]
