"""What a policy is measured against: doing nothing, a tuned rule, and hindsight."""

import json
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from cropsteer.variables import Float64
from cropsteer_simulator.planning.hindsight import plan_seasons
from cropsteer_simulator.planning.rule import tuned_rule
from cropsteer_simulator.planning.schedules import Trials
from cropsteer_simulator.seasons import NO_INPUTS, Seasons, play
from cropsteer_simulator.task import Task

_POPULATION, _GENERATIONS = 32, 240


def baselines(task: Task, years: Sequence[int]) -> dict[str, Float64]:
    """Each baseline's profit in each of `years`. The searches take seconds, so they are cached."""
    # A changed search finds another rule, whether or not the release has a new number.
    search = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    inputs = version("cropsteer"), search, task.fingerprint, list(years)
    key = sha256(repr(inputs).encode()).hexdigest()
    file = user_cache_path("cropsteer") / "baselines" / f"{key}.json"
    try:
        profits = json.loads(file.read_text())
    except (OSError, ValueError):
        profits = _compute(task, years)
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(profits))
    return {name: np.array(by_year) for name, by_year in profits.items()}


def _compute(task: Task, years: Sequence[int]) -> dict[str, list[float]]:
    nothing = np.tile(NO_INPUTS, (len(years), 1))
    rule = tuned_rule(task)
    plans = plan_seasons(task, years, rule, _POPULATION, _GENERATIONS)
    return {
        "no inputs": play(Seasons(task, years), lambda _: nothing).tolist(),
        "tuned rule": Trials(task, years, 1).profits_by_stage(rule[None, None])[:, 0].tolist(),
        "hindsight": [plan.profit for plan in plans],
    }
