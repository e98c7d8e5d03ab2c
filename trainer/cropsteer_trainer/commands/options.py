"""What `train` and `sweep` both take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from cropsteer.cli.output import note
from cropsteer_trainer.settings import Algorithm, Settings

if TYPE_CHECKING:
    from cropsteer_trainer.job import Job

AlgorithmOption = Annotated[Algorithm, Parameter(help="The learning algorithm.")]
EnvironmentOption = Annotated[
    str | None, Parameter(help="Learn this Gymnasium task, such as Pendulum-v1, instead of a crop.")
]
RunsOption = Annotated[
    Path, Parameter(env_var="CROPSTEER_RUNS", help="The folder for checkpoints and logs.")
]
SettingsOptions = Annotated[Settings | None, Parameter(name="*", group="Settings")]


def job_of(
    algorithm: Algorithm,
    scenario: str,
    weather: Path | None,
    environment: str | None,
    seed: int,
    settings: Settings | None,
) -> "Job":
    from cropsteer_simulator.task import load_task
    from cropsteer_trainer.job import Job

    task = environment or load_task(scenario, weather)
    for remark in () if isinstance(task, str) else task.notes:
        note(remark)
    return Job(task, algorithm, seed, settings.model_dump(exclude_unset=True) if settings else {})
