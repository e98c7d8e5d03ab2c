"""A job from start to finish: the warm start, the rounds of learning, and the refinement."""

from collections.abc import Callable

from cropsteer_trainer import planner_help
from cropsteer_trainer.job import Job
from cropsteer_trainer.loop import Run
from cropsteer_trainer.problems import Problem
from cropsteer_trainer.problems.crop import CropProblem
from cropsteer_trainer.problems.gymnasium_task import GymnasiumProblem

#: Called often, with the phase's name and the share of it that is done. It may raise, to stop.
Observer = Callable[[str, float], None]


def start(job: Job) -> Run:
    settings = job.settings
    problem: Problem
    if isinstance(job.task, str):
        problem = GymnasiumProblem(job.task, settings.parallel)
    else:
        problem = CropProblem(job.task, settings)
    return Run(problem, job.algorithm, settings, job.seed)


def finish(run: Run, observer: Observer = lambda phase, done: None) -> None:
    """Do what is left. Whenever `observer` is called, the run is in a state to resume from."""
    settings, problem = run.settings, run.problem

    def ticks(phase: str, total: int) -> Callable[[], None]:
        counted = iter(range(1, total + 1))
        return lambda: observer(phase, next(counted) / total)

    if isinstance(problem, CropProblem) and settings.warm_start and not run.planner_help:
        planner_help.warm_start(run, problem, ticks)
        run.planner_help.append("warm-start")
    while not run.finished:
        run.advance()
        observer("Learning", run.steps / settings.steps)
    if isinstance(problem, CropProblem) and settings.refine and "refine" not in run.planner_help:
        planner_help.refine(run, problem, ticks)
        run.planner_help.append("refine")
