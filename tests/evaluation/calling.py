"""Scores a model's tool calls with and without the daemon. docs/models.md has the method."""

import argparse
from collections.abc import Callable
from pathlib import Path
from statistics import median

from calling_arms import Outcome, Setup, ask_daemon, ask_ollama
from calling_cases import Case, everyday_cases, leaderboard_cases
from calling_replies import Replies
from catalogs import CONTEXT

from harness.processes import ROOT

# One server's tools can overflow CONTEXT too, which would make the baseline easy to beat.
ROOMY_CONTEXT = 8192

ARMS: dict[str, Callable[[Setup, Case], Outcome]] = {
    "alone": lambda setup, case: ask_ollama(setup, case, case.tools(), CONTEXT),
    "native": lambda setup, case: ask_daemon(setup, case, "native", CONTEXT),
    "prompt": lambda setup, case: ask_daemon(setup, case, "prompt", CONTEXT),
    "right-server": lambda setup, case: ask_ollama(
        setup, case, case.servers[case.right_server], ROOMY_CONTEXT
    ),
}
SUITES = {"leaderboard": leaderboard_cases, "everyday": everyday_cases}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("suite", choices=SUITES)
    add("arms", nargs="+", choices=ARMS, help="alone: Ollama with every tool of the case")
    add("--data", type=Path, required=True, help="the folder with calling/ and catalogs/")
    add("--ollama-url", required=True)
    add("--model", required=True)
    add("--server", action="append", help="only the tasks that need this server; repeatable")
    add("--sample", type=int, default=1000, help="how many of the shuffled cases to run")
    add("--skip", type=int, default=0, help="start after this many, to tune on other cases")
    add("--max-tokens", type=int, default=160, help="of one reply; a thinking model needs more")
    add("--replies", type=Path, default=ROOT / "build/replies", help="where replies are kept")
    return parser.parse_args()


def run(setup: Setup, arm: str, cases: list[Case]) -> str:
    """Prints a line for each case, and returns the arm's row of the summary."""
    passed: list[Case] = []
    tokens = []
    # Cases with the same tools follow each other, for the sake of Ollama's prompt cache.
    for case in sorted(cases, key=lambda case: case.right_server):
        outcome = ARMS[arm](setup, case)
        tokens.append(outcome.prompt_tokens())
        if case.passes(outcome.calls):
            passed.append(case)
            print(f"{arm} {case.id}: passed", flush=True)
        else:
            print(f"{arm} {case.id}: failed with {outcome.calls or outcome.text()!r}", flush=True)

    def score(counts: Callable[[Case], bool]) -> str:
        return f"{sum(map(counts, passed))}/{sum(map(counts, cases))}"

    calls, no_calls = score(lambda c: bool(c.expected)), score(lambda c: not c.expected)
    return f"| {arm} | {len(passed)}/{len(cases)} | {calls} | {no_calls} | {median(tokens):.0f} |"


def main() -> None:
    options = parse_options()
    cases = SUITES[options.suite](options.data)
    if options.server:
        cases = [case for case in cases if case.right_server in options.server]
    cases = cases[options.skip :][: options.sample]
    if not cases:
        raise SystemExit("--server, --skip and --sample leave no case")
    replies = Replies(options.ollama_url, options.replies)
    setup = Setup(replies, options.model, options.max_tokens)
    rows = [run(setup, arm, cases) for arm in options.arms]
    print("\n| Arm | Passed | Call needed | No call needed | Median prompt tokens |")
    print("|---|--:|--:|--:|--:|", *rows, sep="\n")


if __name__ == "__main__":
    main()
