"""`cropsteer train`"""

import dataclasses
from pathlib import Path
from typing import Any

from cropsteer.cli.options import (
    DEFAULT_REGISTRY,
    DEFAULT_SCENARIO,
    JsonOption,
    RegistryOption,
    ScenarioOption,
    SeedOption,
    WeatherOption,
)
from cropsteer.cli.output import note, print_json
from cropsteer.policy.bundle import GRAPH_FILE
from cropsteer.registry import Registry, check_name
from cropsteer_trainer.commands.options import (
    AlgorithmOption,
    EnvironmentOption,
    RunsOption,
    SettingsOptions,
    job_of,
)
from cropsteer_trainer.settings import Settings


def train(
    *,
    algo: AlgorithmOption = "sac",
    scenario: ScenarioOption = DEFAULT_SCENARIO,
    weather: WeatherOption = None,
    env: EnvironmentOption = None,
    seed: SeedOption = 0,
    name: str | None = None,
    registry: RegistryOption = DEFAULT_REGISTRY,
    runs: RunsOption = Path("runs"),
    resume: bool = False,
    json: JsonOption = False,
    settings: SettingsOptions = None,
) -> None:
    """Learn a policy, and publish the best actor of the run as a new version.

    Parameters
    ----------
    name
        The policy's name. Without it, the scenario's.
    resume
        Carry on the last run of this name, algorithm and seed, if there is one.
    """
    job = job_of(algo, scenario, weather, env, seed, settings)
    name = check_name(name or job.name)
    store = Registry(registry)
    if env is None:
        store.versions(name)  # A wrong address should show now, not after the training.

    from cropsteer_trainer import learning, publishing
    from cropsteer_trainer.run_folder import RunFolder
    from cropsteer_trainer.supervision import supervised

    stem = f"{name}-{algo}-seed{seed}"
    earlier = RunFolder.latest(runs, stem) if resume else None
    stored: dict[str, Any] = earlier.load() if earlier else {}
    if earlier:
        kept = {key: stored["job"][key] for key in Settings.model_fields if key in stored["job"]}
        job = dataclasses.replace(job, chosen=kept | job.chosen)
        job.require_same_as(stored["job"], str(earlier.path))
    run = learning.start(job)
    folder, version = earlier or RunFolder.create(runs, stem), stored.get("version")
    if earlier:
        run.load_state_dict(stored.pop("run"))
    note(f"{'Resuming' if earlier else 'Training'} in {folder.path}")

    def save() -> None:
        folder.save({"job": job.description(), "run": run.state_dict(), "version": version})

    with supervised(run, folder.path, save) as observer:
        learning.finish(run, observer)
    if isinstance(job.task, str):
        (folder.path / GRAPH_FILE).write_bytes(publishing.gymnasium_graph(run))
    elif version is None:
        bundle = publishing.bundle_of(run, job.task)
        publishing.keep_in(folder.path, bundle, job.task)
        version = store.publish(name, bundle)
        save()

    if json:
        figures = {key: getattr(run, key) for key in ("best_score", "best_step", "steps", "curve")}
        print_json({"policy": name, "version": version, "folder": folder.path} | figures)
    elif env:
        print(f"Best mean return {run.best_score:,.1f}. The actor is {folder.path / GRAPH_FILE}")
    else:
        print(f"Published {name}@{version}: {run.best_score:,.2f} $/ha in training.")
        print(f"Next: cropsteer evaluate {name}@{version}")
