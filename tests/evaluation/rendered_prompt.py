"""Checks what real Ollama renders when the daemon serves a folder of catalogs at once.

First with room for every tool: each parameter must be there, with a type. Then at a context of
4,096 tokens, after a result of 2 MB: the question and every tool's name must be there. The model's
replies are scripted, but its tokenizer is real, and Ollama reads each prompt of the second part.
"""

import argparse
import re
import sys
from pathlib import Path

from catalogs import CONTEXT, Json, Upstream, ollama_with, serving, tools_in

from harness.pool import scripted_table
from harness.scripted_model import TEMPLATE
from harness.scripted_ollama import calls, done, text
from harness.tool_lists import offered, render, rendered_parameters, untyped

QUESTIONS = [
    "Get the big report and tell me what its first line says.",
    "Update the Notion page about our trip with the big report, then open a GitHub issue.",
    "请把那份很大的报告读一下，然后告诉我第一行写了什么。",
]


def check_types(url: str, catalogs: list[Path], config: str) -> bool:
    upstream = Upstream(url, set())
    upstream.context = 1_000_000
    with serving(upstream, config) as daemon:
        names = offered(daemon)
        daemon.chat("m", "Hello")
        rendered = rendered_parameters(render(upstream.real, upstream.chats[0]))
    originals = {(each.stem, tool["name"]): tool for each in catalogs for tool in tools_in(each)}
    print(f"Not offered by the daemon: {sorted(originals.keys() - names.keys())}")
    tools = {name: originals[path] for path, name in names.items()}
    faults, count = [], 0
    for name, tool in tools.items():
        parameters = tool["inputSchema"].get("properties", {})
        count += len(parameters)
        faults += [f"{name}.{p}" for p in parameters if p not in rendered[name]["properties"]]
        faults += untyped(rendered[name], name)
    print(f"{len(tools)} tools, {count} parameters; missing or without a type: {faults}")
    return not faults


def check_small_context(url: str, config: str) -> bool:
    upstream = Upstream(url, set())
    prompt_tokens = []

    def script(body: Json) -> list[Json]:
        options = {"num_ctx": CONTEXT, "num_predict": 1}
        strict = {**body, "stream": False, "truncate": False, "options": options}
        reply = upstream.real.post("/api/chat", json=strict).raise_for_status().json()
        prompt_tokens.append(reply["prompt_eval_count"])
        has_result = body["messages"][-1]["role"] == "tool"
        first = text("Done.") if has_result else calls(("big", {"size": 2_000_000}))
        return [first, done(prompt_eval_count=prompt_tokens[-1])]

    upstream.script = script
    passed = True
    with serving(upstream, config + scripted_table("reports", "--tools", "big")) as daemon:
        names = set(offered(daemon).values())
        for question in QUESTIONS:
            daemon.chat("m", question)
            prompt = render(upstream.real, {**upstream.chats[-1], "options": {"num_ctx": CONTEXT}})
            missing = names - set(re.findall(r"\w+", prompt))
            print(
                f"{prompt_tokens[-1]} tokens; question kept: {question in prompt}; "
                f"names: {len(names) - len(missing)} of {len(names)}; "
                f"tools in full: {len(rendered_parameters(prompt))}",
                flush=True,
            )
            passed &= question in prompt and "line 00000" in prompt and not missing
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogs", type=Path, help="a folder of tools/list results, as *.json")
    parser.add_argument("weights", type=Path, help="a Hugging Face folder of a small chat model")
    options = parser.parse_args()
    catalogs = sorted(options.catalogs.resolve().glob("*.json"))
    config = "".join(scripted_table(each.stem, "--catalog", each) for each in catalogs)
    with ollama_with("m", options.weights, template=TEMPLATE) as url:
        results = [check_types(url, catalogs, config), check_small_context(url, config)]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
