"""How often the tool that a message needs is declared in full, at a context of 4,096 tokens.

Each message goes through the real daemon to a stand-in for Ollama, which notes the tools that it
is sent. Only /api/embed reaches a real Ollama.

A set is a folder with tools.json, a list of MCP tools, and dev.jsonl, whose lines are
{"query": ..., "tools": [name]}.
"""

import argparse
import contextlib
import json
import re
from pathlib import Path

from catalogs import Upstream, ollama_with, serving, tools_in

from harness.daemon import Daemon
from harness.pool import scripted_table
from harness.tool_lists import offered


def embed_catalog(daemon: Daemon, upstream: Upstream) -> None:
    """Chats until the query is all that the daemon still asks to have embedded."""
    for _ in range(100):
        upstream.requests.clear()
        daemon.chat("m", "Hello")
        if [path for path, _, _ in upstream.requests].count("/api/embed") == 1:
            break
    for line in daemon.log().splitlines():
        if "keywords alone" in line and "too long" not in line:
            raise SystemExit(line)


def evaluate(folder: Path, ollama_url: str, embedding_model: str) -> str:
    catalog = folder / "tools.json"
    cases = [json.loads(line) for line in (folder / "dev.jsonl").read_text().splitlines()]
    config = f"[ollama]\nembedding_model = {json.dumps(embedding_model)}\n" * bool(embedding_model)
    upstream = Upstream(ollama_url, {"/api/embed"})
    in_full = named = declared = 0
    with serving(upstream, config + scripted_table("s", "--catalog", catalog)) as daemon:
        names = offered(daemon)
        if embedding_model:
            embed_catalog(daemon, upstream)
        for case in cases:
            upstream.requests.clear()
            daemon.chat("m", case["query"])
            [sent] = upstream.chats
            tools = {tool["function"]["name"] for tool in sent["tools"]} - {"load_tools"}
            system = " ".join(m["content"] for m in sent["messages"] if m["role"] == "system")
            needed = names["s", case["tools"][0]]
            in_full += needed in tools
            named += needed in tools or needed in re.findall(r"\w+", system)
            declared += len(tools)
    count = len(cases)
    return (
        f"| {folder.name} | {len(tools_in(catalog))} | {count} | {embedding_model or 'keywords'} "
        f"| {declared / count:.1f} | {in_full / count:.1%} | {named / count:.1%} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, help="folders of tools.json and dev.jsonl")
    parser.add_argument("--embedder", type=Path, help="a Hugging Face folder, to rank by meaning")
    options = parser.parse_args()
    print("| Set | Tools | Messages | Ranking | Declared | In full | In full or named |")
    model = options.embedder.name if options.embedder else ""
    with ollama_with(model, options.embedder) if model else contextlib.nullcontext("") as url:
        for folder in options.sets:
            print(evaluate(folder.resolve(), url, model), flush=True)


if __name__ == "__main__":
    main()
