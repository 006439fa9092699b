"""The ways of putting a case to a model: straight to Ollama, or through the daemon."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from calling_cases import Call, Case
from calling_replies import Gate, Replies
from catalogs import Json, serving

from harness.pool import logged, scripted_table
from harness.tool_lists import offered

# Room to load a tool or to correct a call, and then to make it.
MAX_ROUNDS = 3


@dataclass(frozen=True)
class Setup:
    replies: Replies
    model: str
    max_tokens: int

    def request(self, case: Case, context: int) -> Json:
        return {
            "model": self.model,
            "messages": [{"role": "user", "content": case.query}],
            "options": {"temperature": 0, "num_ctx": context, "num_predict": self.max_tokens},
        }


@dataclass(frozen=True)
class Outcome:
    calls: list[Call]
    rounds: list[str]  # Ollama's replies, as streamed

    def text(self) -> str:
        chunks = _lines("\n".join(self.rounds))
        return "".join(chunk.get("message", {}).get("content", "") for chunk in chunks)

    def prompt_tokens(self) -> int:
        """Of the first round."""
        return int(_lines(self.rounds[0])[-1].get("prompt_eval_count", 0))


def _lines(text: str) -> list[Json]:
    return [json.loads(line) for line in text.split("\n") if line]


def ask_ollama(setup: Setup, case: Case, tools: list[Json], context: int) -> Outcome:
    """Declares the tools as they are, as a simple MCP bridge would."""
    declarations = [
        {
            "type": "function",
            "function": {
                "name": tool["name"],
                "description": tool.get("description", ""),
                "parameters": tool["inputSchema"],
            },
        }
        for tool in tools
    ]
    status, text = setup.replies.chat(setup.request(case, context) | {"tools": declarations})
    if status != 200:
        raise SystemExit(f"Ollama refused {case.id}: {text}")
    calls = [
        Call(call["function"]["name"], call["function"]["arguments"])
        for chunk in _lines(text)
        for call in chunk.get("message", {}).get("tool_calls", [])
    ]
    return Outcome(calls, [text])


def ask_daemon(setup: Setup, case: Case, tool_mode: str, context: int) -> Outcome:
    """The calls are those of the first round that reaches a server. Each case gets a new daemon,
    so that what it learns about the model in one does not change the next.
    """
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "calls.jsonl")
        config = f'tool_mode = "{tool_mode}"\nmax_rounds = {MAX_ROUNDS}\n'
        for name, tools in case.servers.items():
            catalog = Path(folder, f"{name}.json")
            catalog.write_text(json.dumps(tools))
            config += scripted_table(name, "--catalog", catalog, "--log", log)

        gate = Gate(setup.replies, is_over=lambda: bool(logged(log, "tools/call")))
        with serving(gate, config) as daemon:
            offered(daemon)  # a chat would go on without the servers that are slow to start
            daemon.chat(**setup.request(case, context))
        calls = [entry["params"] for entry in logged(log, "tools/call")]
        return Outcome([Call(c["name"], c.get("arguments", {})) for c in calls], gate.rounds)
