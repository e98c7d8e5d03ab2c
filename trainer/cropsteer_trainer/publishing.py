"""What a finished run leaves behind: a policy version, and its best season."""

from pathlib import Path

import numpy as np

from cropsteer.policy.bundle import GRAPH_FILE, Bundle
from cropsteer.policy.runtime import Policy
from cropsteer.variables import Float32
from cropsteer_simulator.action_files import write_actions
from cropsteer_simulator.seasons import Seasons, play
from cropsteer_simulator.task import Task
from cropsteer_trainer.crop_policy import CropPolicy
from cropsteer_trainer.export import export_policy, library_versions, to_onnx
from cropsteer_trainer.loop import Run
from cropsteer_trainer.problems.gymnasium_task import GymnasiumProblem


def bundle_of(run: Run, task: Task) -> Bundle:
    policy = CropPolicy(task, run.best_actor, run.settings.stages, run.problem.correction)
    return Bundle.create(
        export_policy(policy, policy.levers.takes_totals),
        task.attachments(),
        scenario=task.scenario,
        algorithm=run.algorithm,
        settings=run.settings.model_dump(),
        seed=run.seed,
        planner_help=run.planner_help,
        libraries=library_versions(),
    )


def keep_in(folder: Path, bundle: Bundle, task: Task) -> None:
    """Write the graph, and the actions of its most profitable training year."""
    (folder / GRAPH_FILE).write_bytes(bundle.graph)
    policy, days = Policy(bundle.graph), []

    def act(seasons: Seasons) -> Float32:
        wished = policy.act(seasons.observations, applied=seasons.applied)
        days.append(seasons.allowed(wished))
        return wished

    best = int(play(Seasons(task, task.train_years), act).argmax())
    year = task.train_years[best]
    write_actions(
        folder / f"best-season-{year}.csv", np.array(days)[: task.season_days(year), best]
    )


def gymnasium_graph(run: Run) -> bytes:
    assert isinstance(run.problem, GymnasiumProblem)
    sizes = run.problem.sizes
    widths = {"observation": sizes.features, "noise": sizes.actions}
    return to_onnx(run.problem.policy(run.best_actor), widths)
