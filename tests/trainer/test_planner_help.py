import numpy as np
import pytest

from cropsteer.policy.runtime import Policy
from cropsteer.scenario import Calendar
from cropsteer_simulator.planning import hindsight
from cropsteer_simulator.planning.rule import tuned_rule
from cropsteer_simulator.planning.schedules import Trials
from cropsteer_simulator.seasons import Seasons, play
from cropsteer_simulator.task import Task, load_task
from cropsteer_trainer import learning
from cropsteer_trainer.job import Job
from cropsteer_trainer.publishing import bundle_of
from cropsteer_trainer.run_folder import RunFolder


def test_the_graph_follows_the_plan_that_it_started_from(monkeypatch, tmp_path):
    monkeypatch.setattr(hindsight, "SCHEDULE_GENERATIONS", 200)
    chamber, season = load_task("chamber"), Calendar(train_years=1981, test_years=1981)
    task = Task(chamber.scenario.model_copy(update={"season": season}), chamber.weather)
    job = Job(task, "td3", 0, {"steps": 1, "warm_start": True})
    learning.finish(run := learning.start(job))
    by_rule = Trials(task, [1981], 1).profits_by_stage(tuned_rule(task)[None, None])
    assert run.best_score > by_rule.item() > 2900

    RunFolder(tmp_path).save(run.state_dict())
    (resumed := learning.start(job)).load_state_dict(RunFolder(tmp_path).load())
    bundle = bundle_of(resumed, task)
    policy = Policy(bundle.graph)
    (profit,) = play(Seasons(task, [1981]), lambda now: policy.act(now.observations))
    assert profit == pytest.approx(run.best_score, abs=0.05)
    assert bundle.manifest.planner_help == ("warm-start",)


def test_refining_lifts_an_untrained_actor():
    settings = {"steps": 1, "refine": True, "refine_generations": 40}
    learning.finish(run := learning.start(Job(load_task("chamber"), "sac", 0, settings)))
    (_, before), (_, after) = run.curve
    assert run.best_score == after > np.maximum(before, 2000) + 100


def test_only_the_warm_start_has_to_be_beaten_by_a_margin(monkeypatch):
    run = learning.start(Job(load_task("chamber"), "sac", 0, {}))
    scores = [2000, 2005, 2007, 2008, 2007]
    monkeypatch.setattr(run.problem, "score", lambda _: scores.pop(0))
    kept = [run.evaluate(run.agent.actor)]
    run.planner_help.append("warm-start")
    while scores:
        run.steps += 1
        kept.append(run.evaluate(run.agent.actor))
    assert kept == [True, False, True, True, False]
