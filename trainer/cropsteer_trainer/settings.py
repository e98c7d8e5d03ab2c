"""Everything that shapes a run. The same settings and seed give the same policy."""

from typing import Annotated, Any, Literal

from cyclopts import Parameter
from pydantic import Field

from cropsteer.validation import StrictModel

Algorithm = Literal["sac", "td3", "ddpg"]


class Settings(StrictModel):
    """These defaults suit a crop. `defaults` lists where an algorithm or another task differs."""

    steps: int = Field(3_000_000, ge=1)
    """The budget, in steps of the simulator (days of one season)."""
    parallel: int = Field(64, ge=1, le=4096)
    """Seasons, or copies of a Gymnasium task, played at once."""
    updates_per_round: int = Field(100, ge=1, le=10_000)
    """Updates after each round of play. A round is a whole season, or 64 steps of another task."""
    warmup_steps: int = Field(0, ge=0)
    """Steps of uniformly random actions before learning starts."""
    replay_size: int = Field(60_000, ge=1000, le=5_000_000)
    """Transitions kept for replay."""
    batch_size: int = Field(256, ge=1, le=8192)
    """Transitions in an update."""

    stages: int = Field(21, ge=2, le=1001)
    """How many growth stages a crop's actor tells apart in its input."""
    layer1_size: int = Field(64, ge=1, le=2048)
    """Units in the first hidden layer."""
    layer2_size: int = Field(64, ge=1, le=2048)
    """Units in the second hidden layer."""
    layer_norm: Literal["none", "critics", "all"] = "critics"
    """Which networks normalise their hidden layers."""

    actor_lr: Annotated[float, Parameter(alias="--alpha")] = Field(3e-4, gt=0)
    """The actor's learning rate."""
    critic_lr: Annotated[float, Parameter(alias="--beta")] = Field(1e-2, gt=0)
    """The critics' learning rate."""
    lr_schedule: Literal["constant", "linear", "cosine"] = "cosine"
    """How both learning rates fall to nothing over the budget."""
    max_grad_norm: float = Field(0.0, ge=0)
    """Clip each gradient to this norm; 0 does not clip."""
    gamma: float = Field(1.0, gt=0, le=1)
    """The discount."""
    n_step: int = Field(4, ge=1, le=366)
    """Steps of real reward in each return, before the critics' estimate."""
    tau: float = Field(0.05, gt=0, le=1)
    """How far the target networks move toward the learning ones in an update."""
    reward_scale: float = Field(1.0, gt=0)
    """Rewards are multiplied by this. A crop's are in hundreds of dollars."""
    policy_delay: int = Field(1, ge=1)
    """Critic updates for each actor update."""
    saturation_penalty: float = Field(1e-4, ge=0)
    """Weight of the actor's squared output before its tanh, which keeps it able to learn."""

    noise: Literal["gaussian", "ou"] = "ou"
    """Exploration noise: independent at each step, or Ornstein-Uhlenbeck."""
    noise_reversion: float = Field(0.05, gt=0, le=1)
    """The share of Ornstein-Uhlenbeck noise that fades in a step."""
    noise_std: float = Field(0.5, gt=0)
    """TD3 and DDPG: the size of exploration noise at the start."""
    final_noise_std: float = Field(0.15, gt=0)
    """TD3 and DDPG: its size at the end."""
    target_noise: float = Field(0.05, ge=0)
    """TD3: noise on the target's action, clipped at 2.5 times this."""
    entropy: float = Field(0.0, le=0.69)
    """SAC: the entropy to aim for at the start, for each dimension of the action."""
    final_entropy: float = Field(-2.0, le=0.69)
    """SAC: the same at the end."""
    initial_temperature: float = Field(0.01, gt=0)
    """SAC: the weight of entropy at the start."""

    evaluations: int = Field(200, ge=1)
    """How many times in the budget the actor is scored, to keep the best."""
    patience: int = Field(0, ge=0)
    """Stop after this many scores with no new best; 0 never stops early."""
    warm_start: Annotated[bool, Parameter(negative="--no-warm-start")] = False
    """Start from the tuned rule or, with one training year, from the planner's plan."""
    refine: Annotated[bool, Parameter(negative="--no-refine")] = False
    """End with direct search on the best actor."""
    refine_generations: int = Field(500, ge=1)
    """The budget of that search."""
    refine_stages: int = Field(21, ge=2, le=1001)
    """How many growth stages that search tells apart."""


# Where passes cost money, profit jumps from one action to the next, and gradients see no jumps.
_PASSES: dict[str, Any] = {"steps": 300_000, "evaluations": 20, "warm_start": True, "refine": True}

_OF_ALGORITHM: dict[str, dict[str, Any]] = {
    "sac": {},
    "td3": {"policy_delay": 2, "actor_lr": 1e-3, "saturation_penalty": 1e-3},
    "ddpg": {"target_noise": 0.0, "saturation_penalty": 1e-3},
}

# For Gymnasium's tasks, close to the papers.
_GYMNASIUM: dict[str, Any] = {
    "steps": 100_000,
    "parallel": 1,
    "updates_per_round": 64,
    "warmup_steps": 1000,
    "replay_size": 1_000_000,
    "layer1_size": 128,
    "layer2_size": 128,
    "actor_lr": 1e-3,
    "critic_lr": 1e-3,
    "gamma": 0.99,
    "n_step": 3,
    "tau": 0.01,
    "saturation_penalty": 0.0,
    "noise": "gaussian",
    "noise_std": 0.2,
    "final_noise_std": 0.1,
    "target_noise": 0.2,
    "entropy": -1.0,
    "final_entropy": -1.0,
    "initial_temperature": 0.2,
    "evaluations": 20,
}


def defaults(algorithm: Algorithm, kind: Literal["daily", "passes", "gymnasium"]) -> dict[str, Any]:
    """The settings whose default is not the one in `Settings`."""
    return {"daily": {}, "passes": _PASSES, "gymnasium": _GYMNASIUM}[kind] | _OF_ALGORITHM[
        algorithm
    ]
