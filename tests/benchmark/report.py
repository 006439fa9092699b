"""Runs the workloads and prints the tables of docs/performance.md."""

import argparse
import asyncio
import os
import platform
import resource
import statistics
from collections import defaultdict
from pathlib import Path

import proxies
import workloads
from ends import Upstream
from proxies import Command, Proxy, running
from workloads import Cost, Question

NGINX, BRIDGE, DAEMON = "nginx", "ollama-mcp-bridge", "ollama-mcpd"
Figures = dict[str, float]


def table(*rows: list[str]) -> None:
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)


def shown(value: float, unit: str) -> str:
    scaled = value * {"µs": 1e6, "ms": 1e3, "%": 100}.get(unit, 1)
    return f"{scaled:,.{0 if abs(scaled) >= 100 else 1 if abs(scaled) >= 1 else 3}f} {unit}"


def verdict(value: float, limit: float) -> str:
    return "met" if value <= limit else "**missed**"


def medians(runs: list[Figures]) -> Figures:
    return {key: statistics.median(run[key] for run in runs) for key in runs[0]}


def summary(name: str, cost: Cost, direct: Cost) -> Figures:
    ours, floor = (statistics.quantiles(each.latencies, n=100) for each in (cost, direct))
    return {
        name: cost.cpu,
        f"{name} median": ours[49] - floor[49],
        f"{name} p99": ours[98] - floor[98],
    }


async def measure(name: str, command: Command, upstream: Upstream) -> Figures:
    count = 100 if name == BRIDGE else 2000
    direct = Proxy(os.getpid(), upstream.port, Path(), 0)
    short_direct = await workloads.chats(direct, workloads.short_chat, count)
    token_direct = await workloads.tokens(direct, upstream, 5000)
    async with running(command, upstream.url) as proxy:
        await workloads.chats(proxy, workloads.short_chat, 1)
        figures = {"start": proxy.start_seconds, "memory": proxy.resident_mib()}
        figures |= summary("token", await workloads.tokens(proxy, upstream, 5000), token_direct)
        short = await workloads.chats(proxy, workloads.short_chat, count)
        figures |= summary("short", short, short_direct)
        if name != NGINX:
            tool = await workloads.chats(proxy, workloads.tool_chat, count)
            assert proxy.tool_calls() >= count
            figures |= summary("tool", tool, short_direct)
    return figures


async def side_by_side(commands: dict[str, Command], upstream: Upstream, runs: int) -> None:
    measured = defaultdict(list)
    for _ in range(runs):
        for name, command in commands.items():
            measured[name].append(await measure(name, command, upstream))
    figures = {name: medians(each) for name, each in measured.items()}

    def cells(key: str, unit: str) -> list[str]:
        return [shown(each[key], unit) if key in each else "" for each in figures.values()]

    def against_nginx(key: str, limit: float, floor: str = "", words: str = "") -> list[str]:
        ratio = figures[DAEMON][key] / figures[NGINX][floor or key]
        return [f"at most {limit} × nginx{words}", f"{ratio:.2f} ×, {verdict(ratio, limit)}"]

    table(
        ["", *figures, "Target", "Result"],
        ["CPU per streamed token", *cells("token", "µs"), *against_nginx("token", 1.5)],
        ["CPU per short chat", *cells("short", "µs"), *against_nginx("short", 3)],
        ["CPU per chat with one tool call", *cells("tool", "µs")]
        + against_nginx("tool", 10, "short", "'s short chat"),
        ["Resident memory, idle", *cells("memory", "MiB")]
        + ["at most 20 MiB", verdict(figures[DAEMON]["memory"], 20)],
        ["Start to listening", *cells("start", "ms"), *against_nginx("start", 5)],
    )
    kinds = {"token": "Streamed token", "short": "Short chat", "tool": "Chat with one tool call"}
    rows = [
        [f"{label}, {which}", *cells(f"{key} {which}", "µs")]
        for key, label in kinds.items()
        for which in ("median", "p99")
    ]
    table(["Added latency", *figures], *rows)


async def at_size(daemon: Command, upstream: Upstream, question: Question, tools: int) -> Figures:
    async with running(daemon, upstream.url, tools) as proxy:
        cost = await workloads.chats(proxy, question, 20)
        return {"cpu": cost.cpu, "stall": await workloads.stall(proxy, upstream, question)}


async def growth(daemon: Command, upstream: Upstream, runs: int) -> None:
    # The history must fit the context, or the daemon would have no tools to add.
    cases = [
        ("200 and 2,000 tools", 4096, [(workloads.short_chat, n) for n in (200, 2000)]),
        ("100 and 1,000 messages", 1 << 18, [(workloads.long_chat(n), 10) for n in (100, 1000)]),
        ("A 2 MB and a 20 MB image", 4096, [(workloads.image_chat(n), 10) for n in (2, 20)]),
    ]
    rows = []
    for label, upstream.context, sizes in cases:
        usual, large = [
            medians([await at_size(daemon, upstream, *size) for _ in range(runs)]) for size in sizes
        ]
        ratio = f"{large['cpu'] / usual['cpu']:.1f} ×"
        times = [shown(each["cpu"], "ms") for each in (usual, large)]
        rows.append([label, *times, ratio, shown(large["stall"], "ms")])
    table(["CPU per chat", "Usual", "Tenfold", "Growth", "Longest stall of another stream"], *rows)


async def at_rest_and_crowded(daemon: Command, upstream: Upstream) -> None:
    async with running(daemon, upstream.url) as proxy:
        await workloads.chats(proxy, workloads.tool_chat, 1)
        await asyncio.sleep(2)
        idle = await workloads.idle_cpu_share(proxy, 10)
        crowded = await workloads.resident_with_streams(proxy, upstream, 1000)
    table(
        ["", DAEMON, "Target", "Result"],
        ["Resident memory, 1,000 streams", shown(crowded, "MiB")]
        + ["under 100 MiB", verdict(crowded, 100)],
        ["CPU while idle for 10 s", shown(idle, "%"), "under 0.1 % of a core", verdict(idle, 1e-3)],
    )


async def turn_two(commands: dict[str, Command], options: argparse.Namespace) -> None:
    rows = []
    for name in (BRIDGE, DAEMON):
        runs = []
        for _ in range(options.runs):
            async with running(commands[name], options.ollama_url) as proxy:
                runs.append(await workloads.two_turns(proxy, options.model, options.question))
        calls = [str(statistics.median_low(run.calls[turn] for run in runs)) for turn in (0, 1)]
        rows.append([name, shown(statistics.median(run.first_token for run in runs), "ms"), *calls])
    table([options.model, "First token of turn two", "Calls in turn one", "In turn two"], *rows)


def machine() -> str:
    processor = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0]
    name = processor.strip(" \t:") or platform.machine()
    return f"{name}, {os.cpu_count()} cores, Linux, load {os.getloadavg()[0]:.1f} at the start"


async def main(options: argparse.Namespace) -> None:
    daemon = proxies.daemon(options.daemon)
    commands = {NGINX: proxies.nginx, BRIDGE: proxies.bridge, DAEMON: daemon}
    upstream = Upstream()
    await upstream.start()
    print(f"{machine()}. Medians of {options.runs} runs.\n")
    if options.only in (None, "cost"):
        await side_by_side(commands, upstream, options.runs)
    if options.only in (None, "growth"):
        await growth(daemon, upstream, options.runs)
    if options.only in (None, "load"):
        await at_rest_and_crowded(daemon, upstream)
    if options.only in (None, "turn-two") and options.ollama_url:
        await turn_two(commands, options)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tests/benchmark/run", description=__doc__)
    parser.add_argument("--daemon", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=["cost", "growth", "load", "turn-two"])
    parser.add_argument("--ollama-url", help="a real Ollama, for the first token of turn two")
    parser.add_argument("--model", help="one of its models that calls tools")
    parser.add_argument("--question", default="What is the weather in Paris?", help="of turn one")
    options = parser.parse_args()
    if (options.only == "turn-two" or options.model or options.ollama_url) and not (
        options.model and options.ollama_url
    ):
        parser.error("turn two needs both --ollama-url and --model")
    return options


if __name__ == "__main__":
    # 1,000 streams have both their ends in this process.
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 10_240), most))
    asyncio.run(main(parse_options()))
