import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from cropsteer.errors import UserError
from cropsteer.policy.runtime import Policy
from cropsteer.registry import Registry
from cropsteer_simulator.task import load_task
from cropsteer_trainer import learning
from cropsteer_trainer.job import Job
from cropsteer_trainer.run_folder import RunFolder
from cropsteer_trainer.settings import Settings
from tests.support import CROPSTEER, ROOT, cropsteer, cropsteer_json, wait_until

STUDY_FLAGS = "--alpha 0.002 --beta 0.003 --tau 0.1 --gamma 0.999 --batch_size 32"
STUDY_FLAGS += " --layer1_size 24 --layer2_size 16 --reward_scale 2"
TRAIN = ["train", "--steps", "80000", "--parallel", "12", "--updates-per-round", "10"]
TRAIN += ["--evaluations", "10", *STUDY_FLAGS.split()]
FOLDER = "runs/chamber-sac-seed0-1"


@pytest.fixture(scope="module")
def whole_run(tmp_path_factory):
    home = tmp_path_factory.mktemp("whole")
    return home, cropsteer_json(*TRAIN, cwd=home)


def published(home):
    return Registry(str(home / "registry")).fetch("chamber", 1)


def test_a_run_publishes_what_it_was_told_to_learn(whole_run):
    home, result = whole_run
    bundle = published(home)
    expected = {"actor_lr": 0.002, "critic_lr": 0.003, "tau": 0.1, "gamma": 0.999}
    expected |= {"batch_size": 32, "layer1_size": 24, "layer2_size": 16, "reward_scale": 2}
    assert expected.items() <= bundle.manifest.settings.items()
    assert (result["version"], bundle.manifest.planner_help) == (1, ())
    assert str(ROOT).encode() not in bundle.graph
    assert b"site-packages" not in bundle.graph
    policy, seen = Policy(bundle.graph), np.zeros((1, 11), np.float32)
    assert (policy.act(seen) != policy.act(seen, np.ones((1, 13), np.float32))).any()


def test_a_run_leaves_its_curve_and_best_season(whole_run):
    home, result = whole_run
    logged = EventAccumulator(str(home / FOLDER)).Reload().Scalars("score")
    np.testing.assert_allclose([(e.step, e.value) for e in logged], result["curve"], rtol=1e-6)
    (season,) = (home / FOLDER).glob("best-season-*.csv")
    assert cropsteer_json("replay", season, "--year", season.stem[-4:])["profit"] > 0


def test_resuming_a_finished_run_publishes_nothing_more(whole_run):
    home, result = whole_run
    assert cropsteer_json("train", "--resume", cwd=home) == result
    assert Registry(str(home / "registry")).versions("chamber") == [1]
    refused = cropsteer("train", "--resume", "--tau", 0.5, cwd=home, check=False)
    assert refused.returncode == 1
    assert "another tau: 0.1, not 0.5" in refused.stderr


def test_a_run_that_is_stopped_and_killed_resumes_to_the_same_policy(whole_run, tmp_path):
    for stop, status in ((signal.SIGINT, 130), (signal.SIGKILL, -9), (signal.SIGTERM, 143)):
        logs = set(tmp_path.glob("runs/*/events*"))
        with subprocess.Popen([*CROPSTEER, *TRAIN, "--resume"], cwd=tmp_path) as process:
            wait_until(lambda logs=logs: set(tmp_path.glob("runs/*/events*")) - logs)
            process.send_signal(stop)
        assert process.returncode == status
        assert 0 < RunFolder(tmp_path / FOLDER).load()["run"]["counts"]["steps"] < 80_000
        assert not (tmp_path / "registry").exists()
    assert cropsteer_json(*TRAIN, "--resume", cwd=tmp_path) == whole_run[1]
    assert published(tmp_path).graph == published(whole_run[0]).graph


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--reward-scale", "1e30"], "diverged"),
        (["--gamma", "2"], "gamma"),
        (["--name", "../up"], "name"),
        (["--scenario", "pcse-v0"], "--weather"),
    ],
)
def test_a_failed_run_names_the_cause_and_publishes_nothing(tmp_path, flags, cause):
    result = cropsteer("train", *flags, cwd=tmp_path, check=False)
    assert result.returncode != 0
    assert cause in result.stderr
    assert not (tmp_path / "registry").exists()


def test_a_checkpoint_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    folder = RunFolder.create(tmp_path, "run")
    torch.save({"format_version": 1, "run": Trap()}, folder.checkpoint)
    with pytest.raises(UserError, match="not a checkpoint"):
        folder.load()
    assert not (tmp_path / "sprung").exists()
    folder.save({"format_version": 2})
    with pytest.raises(UserError, match="format version 2"):
        folder.load()


def test_a_checkpoint_of_the_first_format_still_opens():
    stored = RunFolder(ROOT / "tests/trainer/format-1/chamber-ddpg-seed0-1").load()
    chosen = {key: value for key, value in stored["job"].items() if key in Settings.model_fields}
    run = learning.start(Job(load_task("chamber"), "ddpg", 0, chosen))
    run.load_state_dict(stored["run"])
    with torch.no_grad():
        assert run.problem.score(run.best_actor) == pytest.approx(run.best_score, abs=0.5)
    assert (run.finished, run.planner_help) == (True, ["refine"])


def test_the_demo_ends_with_a_profit_from_real_pcse(tmp_path):
    command = [sys.executable, ROOT / "examples/demo.py", "400000"]
    printed = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    assert "1,000 episodes" in printed
    assert float(printed.split("Profit: ")[1].split()[0].replace(",", "")) > 1000
