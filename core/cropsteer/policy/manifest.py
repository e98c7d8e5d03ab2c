"""What a policy version says about itself."""

from datetime import datetime

from pydantic import Field, JsonValue

from cropsteer.scenario import Scenario
from cropsteer.validation import Versioned


class Manifest(Versioned):
    created: datetime
    graph_sha256: str
    #: The SHA-256 of each further file, such as the weather.
    attachments: dict[str, str] = Field(default_factory=dict)
    scenario: Scenario
    #: "sac", "td3", "ddpg" or "imported".
    algorithm: str
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    seed: int | None = None
    #: How direct search on the simulator helped: "warm-start", "refine", both or neither.
    planner_help: tuple[str, ...] = ()
    libraries: dict[str, str] = Field(default_factory=dict)
