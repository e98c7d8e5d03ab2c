"""Options that `evaluate` and `report` share."""

from typing import Annotated

from cyclopts import Parameter, validators

MAX_EPISODES = 1_000_000

EpisodesOption = Annotated[
    int,
    Parameter(
        env_var="CROPSTEER_EPISODES",
        validator=validators.Number(gte=1, lte=MAX_EPISODES),
        help="Seasons to play with the policy's noise.",
    ),
]
BaselinesOption = Annotated[
    bool | None,
    Parameter(
        env_var="CROPSTEER_BASELINES",
        negative="--no-baselines",
        help="Add a tuned rule and the best plan in hindsight. By default, for open fields.",
    ),
]
