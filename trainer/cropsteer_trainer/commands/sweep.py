"""`cropsteer sweep`"""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators

from cropsteer.cli.options import (
    DEFAULT_SCENARIO,
    JsonOption,
    ScenarioOption,
    SeedOption,
    WeatherOption,
)
from cropsteer.cli.output import note, print_json
from cropsteer.errors import UserError
from cropsteer.registry import check_name
from cropsteer_trainer.commands.options import (
    AlgorithmOption,
    EnvironmentOption,
    RunsOption,
    SettingsOptions,
    job_of,
)

Count = Annotated[int | None, Parameter(validator=validators.Number(gte=1))]
_BAYESIAN_TRIALS = 20


def sweep(
    *space: str,
    algo: AlgorithmOption = "sac",
    scenario: ScenarioOption = DEFAULT_SCENARIO,
    weather: WeatherOption = None,
    env: EnvironmentOption = None,
    seed: SeedOption = 0,
    name: str | None = None,
    runs: RunsOption = Path("runs"),
    trials: Count = None,
    prune: Annotated[bool, Parameter(negative="--no-prune")] = True,
    workers: Count = None,
    scheduler: Annotated[str | None, Parameter(env_var="CROPSTEER_SCHEDULER")] = None,
    json: JsonOption = False,
    settings: SettingsOptions = None,
) -> None:
    """Search for good training settings. The same command resumes a sweep that was cut off.

    Parameters
    ----------
    space
        Lists alone, such as n_step=4,8,16, make a grid. A range, such as tau=0.01:0.1 or
        actor_lr=1e-4:1e-2:log, makes the search Bayesian.
    name
        Names the sweep's file. Without it, the scenario's name.
    trials
        How many in all. Without it, the whole grid, or 20.
    prune
        Stop a trial that trails the median.
    workers
        Trials at once. Without it, one for each core, or for each worker of the cluster.
    scheduler
        Run on the Dask cluster at this address.
    """
    from cropsteer_simulator.parallel import capacity, executor
    from cropsteer_trainer.search_space import parse_space
    from cropsteer_trainer.sweep import Sweep

    searched, job = parse_space(space), job_of(algo, scenario, weather, env, seed, settings)
    runs.mkdir(parents=True, exist_ok=True)
    file = runs / f"{check_name(name or job.name)}-{algo}-sweep.log"
    search = Sweep(job, searched, file, prune)
    size = len(search.grid or ())
    total = min(trials or size, size) if size else trials or _BAYESIAN_TRIALS
    note(f"{len(search.done)} of {total} trials are done, in {file}")
    with executor(workers, scheduler) as pool:
        for trial in search.run(total, pool, workers or capacity(pool)):
            score = "" if trial.value is None else f" {trial.value:,.2f}"
            note(f"{_flags(trial.params)}: {trial.state.name.lower()}{score}")

    rows = [
        {"settings": trial.params, "state": trial.state.name.lower(), "score": trial.value}
        for trial in search.done
    ]
    if all(row["state"] != "complete" for row in rows):
        raise UserError("every trial diverged: search lower learning rates")
    best = search.study.best_trial
    if json:
        print_json({"best_settings": best.params, "best_score": best.value, "trials": rows})
    else:
        print(f"Best score {best.value:,.2f}, with {_flags(best.params)}")


def _flags(settings: dict[str, Any]) -> str:
    return " ".join(f"--{name.replace('_', '-')}={value}" for name, value in settings.items())
