"""All that a registry stores as JSON. Each record carries its format version."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import Field, JsonValue

from cropsteer.validation import StrictModel, Versioned


class Record(Versioned):
    format_version: int = 1
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))

    def to_json(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"


class Publication(Record):
    manifest: dict[str, JsonValue]


class Aliases(Record):
    """Which versions of a policy are served, as one change left them."""

    champion: int | None = None
    canary: int | None = None
    #: The fraction of fields that the canary answers for.
    canary_share: float = Field(0.0, ge=0, le=1)
    #: Where rollbacks lead, the last first.
    former_champions: tuple[int, ...] = ()
    #: Versions that only a person may promote again.
    rolled_back: tuple[int, ...] = ()
    reason: str = ""


class Score(StrictModel):
    """A set of seasons: profit in $/ha, and the mean yield and inputs in kg/ha and cm."""

    mean_profit: float
    max_profit: float
    min_profit: float
    std_profit: float
    #: The 95% interval of the mean. A single season has none.
    interval: tuple[float, float] | None
    quantiles: dict[str, float]
    profit_by_year: dict[int, float]
    mean_yield: float
    mean_water: float
    mean_nitrogen: float
    mean_phosphorus: float
    mean_potassium: float


class CheckedEpisode(StrictModel):
    episode: int
    year: int
    profit: float
    pcse_profit: float


class Evaluation(Record, Score):
    """The score of a policy with its noise, and how it was got."""

    scenario: str
    #: Equal for two evaluations if their rules, prices, parameters, years and weather are.
    fingerprint: str
    engine: str
    seed: int
    episodes: int
    seconds: float
    has_noise: bool
    #: Without noise, as the server acts by default: one season for each test year.
    deterministic: Score
    #: The best, median and worst episodes, replayed on PCSE.
    pcse_check: dict[str, CheckedEpisode]
    #: The profit in each test year of doing nothing, and of any other yardstick.
    baselines: dict[str, dict[int, float]]
    #: Of each episode. Episode i is in test year i modulo their number.
    profits: tuple[float, ...]


class Failure(Record):
    """Why a version could not be scored."""

    error: str
    #: Of the cropsteer that tried. Another release tries again.
    release: str


class Decision(Record):
    """What the evaluator made of a challenger."""

    outcome: Literal["promoted", "refused"]
    reason: str
    #: The champion that it was compared with.
    champion: int | None
