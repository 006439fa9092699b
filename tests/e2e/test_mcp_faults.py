"""Twenty chats at once, while their servers are killed, frozen and garbled at random."""

import contextlib
import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.pool import logged, members_of, scripted_table
from harness.processes import wait_for

SEED = int(os.environ.get("MCPD_FAULT_SEED", 1729))
CHATS = 20
EACH_FAULT = 4
KINDS = {"a": [], "b": ["--modern"], "c": ["--stubborn"]}


def pipes_of(pid):
    """Empty where the system has no /proc."""
    links = []
    for descriptor in Path(f"/proc/{pid}/fd").glob("*"):
        with contextlib.suppress(FileNotFoundError):
            links.append(os.readlink(descriptor))
    return [link for link in links if link.startswith("pipe:")]


def possible_runs(mark, result):
    """How often a write can have run, by what the model was told of it."""
    if result == f"wrote {mark}":
        return (1,)
    if "may or may not have taken effect" in result:
        return (0, 1)
    return (0,) if "did not run" in result else ()


def test_chats_end_calls_run_at_most_once_and_nothing_is_left(start_pool, tmp_path):
    written = tmp_path / "written"
    config = "".join(
        scripted_table(name, "--tools=write,echo", "--log", tmp_path / name, *args, timeout=1)
        for name, args in KINDS.items()
    )
    pool = start_pool(config, *KINDS)
    assert pool.run(*((f"{name}_echo", {"text": name}) for name in KINDS)) == list(KINDS)
    pipes_before = len(pipes_of(pool.daemon.process.pid))
    calm = threading.Event()
    told = {}

    def pids(name):
        return [entry["pid"] for entry in logged(tmp_path / name, "start")]

    def keep_chatting(number):
        dice = random.Random(f"{SEED} {number}")
        while not calm.is_set():
            marks = [f"{number}-{dice.getrandbits(64):x}" for _ in range(3)]
            arguments = {"path": str(written), "seconds": dice.random() / 5}
            plan = [(f"{dice.choice(list(KINDS))}_write", arguments | {"text": m}) for m in marks]
            told.update(zip(marks, pool.run(*plan), strict=True))

    def harm_servers():
        dice = random.Random(SEED)
        faults = [signal.SIGKILL, signal.SIGSTOP, signal.SIGUSR1] * EACH_FAULT
        for fault in dice.sample(faults, len(faults)):
            name = dice.choice(list(KINDS))
            answered = len(told)
            wait_for(lambda before=answered: len(told) > before, "a chat to end")
            time.sleep(dice.random() / 2)
            # One that has had a call: a server frozen as it starts would be given a minute.
            victim = logged(tmp_path / name, "tools/call")[-1]["pid"]
            if members_of(victim):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(victim, fault)

    with ThreadPoolExecutor(CHATS) as threads:
        chats = [threads.submit(keep_chatting, number) for number in range(CHATS)]
        try:
            harm_servers()
        finally:
            calm.set()
        for chat in chats:
            chat.result()

    for name in KINDS:
        wait_for(lambda n=name: pool.call(f"{n}_echo", text="well") == "well", f"{name} to heal")
    runs = Counter(written.read_text().split())
    for mark, result in told.items():
        assert runs[mark] in possible_runs(mark, result), result
    outcomes = Counter(possible_runs(mark, result) for mark, result in told.items())
    print(outcomes)
    assert outcomes[(1,)] and outcomes[(0, 1)]

    assert len(pipes_of(pool.daemon.process.pid)) == pipes_before
    assert not members_of(*(pid for name in KINDS for pid in pids(name)[:-1]))
    pool.daemon.stop()
    assert not members_of(*(pid for name in KINDS for pid in pids(name)))
