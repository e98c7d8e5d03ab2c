from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import LocalCluster

from cropsteer.errors import UserError
from cropsteer_simulator.task import load_task
from cropsteer_trainer.job import Job
from cropsteer_trainer.search_space import parse_space
from cropsteer_trainer.sweep import Sweep
from tests.support import cropsteer_json

QUICK = {"steps": 10_000, "parallel": 12, "updates_per_round": 20, "evaluations": 4}
FLAGS = [f"--{name}={value}" for name, value in QUICK.items()]


def sweep_of(file, *terms, **settings):
    job = Job(load_task("chamber"), "ddpg", 0, QUICK | settings)
    return Sweep(job, parse_space(terms), file, prune=True)


def finish(sweep, trials):
    with ThreadPoolExecutor(1) as pool:
        return list(sweep.run(trials, pool, 1))


def test_a_cluster_gives_what_local_cores_give(tmp_path):
    def scores(*options):
        arguments = ["sweep", "n_step=1,8", "noise=ou,gaussian", "--no-prune", *FLAGS, *options]
        trials = cropsteer_json(*arguments, cwd=tmp_path)["trials"]
        return {tuple(trial["settings"].values()): trial["score"] for trial in trials}

    with LocalCluster(
        n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        remote = scores("--name", "remote", "--scheduler", cluster.scheduler_address)
    assert len(set(remote.values())) == 4
    assert remote == scores("--workers", "2")


def test_a_grid_resumes_with_what_was_cut_off(tmp_path):
    first = sweep_of(tmp_path / "log", "n_step=1,2,3")
    assert len(finish(first, 1)) == 1
    assert first.study.ask(parse_space(["n_step=1,2,3"])).params == {"n_step": 2}  # never ends
    second = sweep_of(tmp_path / "log", "n_step=1,2,3")
    assert len(finish(second, 3)) == 2
    assert sorted(trial.params["n_step"] for trial in second.done) == [1, 2, 3]
    with pytest.raises(UserError, match="another tau"):
        sweep_of(tmp_path / "log", "n_step=1,2,3", tau=0.5)
    with pytest.raises(UserError, match="other settings"):
        sweep_of(tmp_path / "log", "n_step=1,2")


def test_bayesian_search_prunes_and_resumes_with_new_settings(tmp_path):
    trials = finish(sweep_of(tmp_path / "log", "actor_lr=1e-6:1e-2:log"), 4)
    trials += finish(sweep_of(tmp_path / "log", "actor_lr=1e-6:1e-2:log"), 9)
    assert len({trial.params["actor_lr"] for trial in trials}) == 9
    assert {trial.state.name for trial in trials} == {"COMPLETE", "PRUNED"}


def test_a_diverged_trial_does_not_end_the_sweep(tmp_path):
    trials = finish(sweep_of(tmp_path / "log", "reward_scale=1e30,1"), 2)
    assert [trial.state.name for trial in trials] == ["FAIL", "COMPLETE"]


@pytest.mark.parametrize(
    ("term", "cause"),
    [
        ("tua=0.1,0.2", "unknown key tua"),
        ("tau=0.1,7", "less than or equal to 1"),
        ("tau=0.5:0.1", "low"),
        ("noise=ou:gaussian", "a range is two numbers"),
        ("tau", "NAME=A,B,C"),
    ],
)
def test_a_bad_term_is_named(term, cause):
    with pytest.raises(UserError, match=cause):
        parse_space([term])
