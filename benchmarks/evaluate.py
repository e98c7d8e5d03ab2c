"""The whole `cropsteer evaluate` command against PCSE. With --full, 1,000 episodes on PCSE too."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from statistics import median

import numpy as np
import psutil

from cropsteer.policy.builtin import load_builtin
from cropsteer.policy.runtime import Policy
from cropsteer_evaluator.episodes import Episodes
from cropsteer_simulator.seasons import replay
from cropsteer_simulator.task import task_of

CORES = sorted(os.sched_getaffinity(0))


def start(arguments: list[str], cores: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-m", "cropsteer", "evaluate", *arguments, "--json"],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: os.sched_setaffinity(0, CORES[:cores]),
    )


def timed(arguments: list[str], cores: int, repeats: int = 1) -> tuple[float, dict]:
    """The median time from the command's start to its exit, and what it printed."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        printed = json.loads(start(arguments, cores).communicate()[0])
        seconds.append(time.perf_counter() - started)
    return median(seconds), printed


def peak_megabytes(arguments: list[str], cores: int) -> float:
    """Resident memory, summed over its processes, in a run of its own: watching costs time."""
    command, peak = start(arguments, cores), 0
    while command.poll() is None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(command.pid)
            family = [parent, *parent.children()]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.02)
    return peak / 1e6


def pcse_season_seconds(scenario: str) -> float:
    """The policy's own seasons on bare PCSE, with no start-up and no network."""
    bundle = load_builtin(scenario)
    episodes = Episodes(task := task_of(bundle), np.arange(len(task.test_years)), 0)
    seasons = list(zip(episodes.years, episodes.record(Policy(bundle.graph))[1], strict=True))
    replay(task, *seasons[0], "pcse")
    started = time.perf_counter()
    for year, actions in seasons:
        replay(task, year, actions, "pcse")
    return (time.perf_counter() - started) / len(seasons)


def fast_engine() -> None:
    print("| Policy | Episodes | Cores | Whole command | PCSE, one core | Ratio | Peak memory |")
    print("|---|---|---|---|---|---|---|")
    for scenario, counts in (("chamber", (1000, 10_000, 100_000)), ("field", (1000,))):
        timed([f"builtin:{scenario}"], len(CORES))  # Fills the caches.
        season = pcse_season_seconds(scenario)
        for count in counts:
            arguments = [f"builtin:{scenario}", "--episodes", str(count)]
            for cores in range(1, min(len(CORES), 2) + 1):
                seconds, _ = timed(arguments, cores, 3 if count == 1000 else 1)
                print(
                    f"| {scenario} | {count:,} | {cores} | {seconds:.2f} s | "
                    f"{count * season:,.0f} s | {count * season / seconds:,.0f}x | "
                    f"{peak_megabytes(arguments, cores):.0f} MB |",
                    flush=True,
                )
    print("\nPCSE's time is that of one season in each test year, scaled to the episodes.\n")


def pcse_engine(count: int) -> None:
    arguments = ["builtin:chamber", "--episodes", str(count)]
    fast = timed(arguments, 1)[1]["mean_profit"]
    print(
        f"| {count:,} episodes, --engine pcse | Whole command | Speed-up | Gap to the fast mean |"
    )
    print("|---|---|---|---|")
    runs = {cores: timed([*arguments, "--engine", "pcse"], cores) for cores in (1, 2)}
    for cores, (seconds, result) in runs.items():
        gap = abs(result["mean_profit"] - fast)
        print(f"| {cores} core(s) | {seconds:.1f} s | {runs[1][0] / seconds:.2f}x | ${gap:.1e} |")


if __name__ == "__main__":
    fast_engine()
    pcse_engine(1000 if "--full" in sys.argv else 60)
