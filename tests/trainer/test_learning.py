"""The algorithms' arithmetic, and that they learn."""

import gymnasium
import numpy as np
import onnxruntime
import pytest
import torch
from gymnasium.spaces import Box
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import Normal, TanhTransform, TransformedDistribution

from cropsteer.errors import UserError
from cropsteer_simulator.seasons import Seasons, play
from cropsteer_simulator.task import load_task
from cropsteer_trainer import learning
from cropsteer_trainer.algorithms.descent import Descent
from cropsteer_trainer.algorithms.sac import squashed_sample
from cropsteer_trainer.crop_policy import CropPolicy
from cropsteer_trainer.exploration import Noise
from cropsteer_trainer.job import Job
from cropsteer_trainer.problems import DivergedError
from cropsteer_trainer.publishing import gymnasium_graph
from cropsteer_trainer.replay import Batch, Replay, Rollout, n_step_transitions
from cropsteer_trainer.settings import Settings

ALGORITHMS = ["sac", "td3", "ddpg"]
QUICK = {"steps": 9000, "parallel": 12, "updates_per_round": 5, "evaluations": 3}


class Echo(gymnasium.Env):
    """Pays at the second step for having answered the first observation with its double."""

    observation_space, action_space = Box(-1, 1, (2,)), Box(-3, 3, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = np.float32([self.np_random.uniform(-1, 1), -1])
        return self.state, {}

    def step(self, action):
        if self.state[1] > 0:
            return self.state, -6 * abs(self.state[0]), True, False, {}
        self.state = np.float32([(action[0] - 2 * self.state[0]) / 6, 1])
        return self.state, 0.0, False, False, {}


gymnasium.register("Echo-v0", Echo)


def trained(task, algorithm="sac", seed=0, **settings):
    run = learning.start(Job(task, algorithm, seed, settings))
    learning.finish(run)
    return run


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_each_algorithm_learns_a_delayed_reward(algorithm):
    small = {"layer1_size": 32, "layer2_size": 32, "batch_size": 64, "parallel": 4, "tau": 0.05}
    run = trained("Echo-v0", algorithm, steps=8000, n_step=1, **small)
    assert run.curve[0][1] < -0.6
    session = onnxruntime.InferenceSession(gymnasium_graph(run))
    seen = np.float32([[-0.7, -1], [0.1, -1], [0.6, -1]])
    answers = session.run(None, {"observation": seen, "noise": np.zeros((3, 1), np.float32)})[0]
    np.testing.assert_allclose(answers[:, 0], 2 * seen[:, 0], atol=0.3)


def test_n_step_returns_by_hand():
    # An episode ends at step 1, the next is cut off at step 3, and the round ends at step 4.
    def column(*values):
        return torch.tensor(values)[:, None]

    states = column(0.0, 1, 2, 3, 4)[..., None]
    terminal, last = column(0, 1, 0, 0, 0).bool(), column(0, 1, 0, 1, 0).bool()
    rewards = column(1.0, 2, 4, 8, 16)
    rollout = Rollout(states, states, rewards, states + 10, terminal, last, rewards > 0)
    batch = n_step_transitions(rollout, n=3, gamma=0.5)
    assert batch.returns.tolist() == [2, 2, 8, 8, 16]
    assert batch.discounts.tolist() == [0, 0, 0.25, 0.5, 0.5]
    assert batch.later_states[:, 0].tolist() == [11, 11, 13, 13, 14]


@given(st.lists(st.integers(1, 25), min_size=1, max_size=6))
def test_replay_holds_the_latest_transitions(rounds):
    replay, total = Replay(10, 1, 1), 0
    for size in rounds:
        numbers = torch.arange(total, total := total + size).float()
        replay.add(Batch(numbers[:, None], numbers[:, None], numbers, numbers, numbers[:, None]))
    torch.manual_seed(0)
    assert set(replay.sample(500).returns.tolist()) == set(range(max(total - 10, 0), total))


def test_the_squashed_density_is_torchs():
    torch.manual_seed(0)
    mean, log_std, noise = torch.randn(3, 50, 4, dtype=torch.float64) * 0.7
    actions, surprise = squashed_sample(mean, log_std, noise)
    squashed = TransformedDistribution(Normal(mean, log_std.exp()), TanhTransform())
    torch.testing.assert_close(-surprise, squashed.log_prob(actions).sum(1), atol=1e-5, rtol=0)
    assert squashed_sample(mean * 1000, log_std, noise)[1].isfinite().all()


@pytest.mark.parametrize("max_norm", [0.0, 0.5])
def test_descent_is_torchs_adam(max_norm):
    ours, theirs = (torch.nn.Parameter(torch.arange(6.0).reshape(2, 3)) for _ in range(2))
    descent, adam = Descent([ours], max_norm), torch.optim.Adam([theirs], lr=0.1)
    descent.rate = 0.1
    for power in (2, 4, 2):
        descent.lower((ours.T**power).sum())
        adam.zero_grad()
        (theirs**power).sum().backward()
        torch.nn.utils.clip_grad_norm_(theirs, max_norm or np.inf)
        adam.step()
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize(("kind", "memory"), [("gaussian", 0), ("ou", 0.8)])
def test_noise_is_standard_normal_with_the_memory_asked_for(kind, memory):
    torch.manual_seed(0)
    noise = Noise((20_000, 1), Settings(noise=kind, noise_reversion=0.2))
    first, second = noise.draw(), noise.draw()
    assert second.std() == pytest.approx(1, abs=0.02)
    assert (first * second).mean() == pytest.approx(memory, abs=0.03)


@pytest.mark.parametrize("scenario", ["chamber", "field"])
def test_shaped_rewards_add_up_to_the_profit(scenario):
    run = learning.start(Job(task := load_task(scenario), "td3", 0, QUICK))
    problem, actor = run.problem, run.agent.actor
    problem.year_groups = [task.train_years]
    policy = CropPolicy(task, actor, run.settings.stages, None)

    def act(now):
        applied = torch.tensor(now.applied).float()
        return policy(torch.tensor(now.observations), torch.zeros(12, 13), applied).numpy()

    with torch.no_grad():
        rollout, profits = problem.play_round(actor), play(Seasons(task, task.train_years), act)
    np.testing.assert_allclose(100 * (rollout.rewards * rollout.played).sum(0), profits, atol=0.05)
    assert rollout.terminal.sum(0).tolist() == [1] * 12


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_seed_repeats_exactly(algorithm):
    task = load_task("chamber")
    first, again, other = (trained(task, algorithm, seed, **QUICK) for seed in (1, 1, 2))
    assert first.curve == again.curve != other.curve
    assert first.best_score == max(score for _, score in first.curve)
    with torch.no_grad():
        assert first.problem.score(first.best_actor) == first.best_score


def test_a_plateau_ends_the_run():
    stuck = QUICK | {"steps": 10**6, "evaluations": 10**6, "actor_lr": 1e-30, "patience": 2}
    assert len(trained(load_task("chamber"), "ddpg", **stuck).curve) == 3


def test_divergence_is_noticed():
    with pytest.raises(DivergedError):
        trained(load_task("chamber"), **QUICK, reward_scale=1e30)


@pytest.mark.parametrize(
    ("task", "settings", "cause"),
    [
        ("CartPole-v1", {}, "continuous actions"),
        ("Nothing-v0", {}, "cannot make the task"),
        ("Pendulum-v1", {"refine": True}, "not with --env"),
    ],
)
def test_tasks_that_do_not_fit_are_refused(task, settings, cause):
    with pytest.raises(UserError, match=cause):
        trained(task, **settings)
