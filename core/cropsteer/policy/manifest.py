"""What a policy version says about itself."""

import json
from datetime import datetime
from typing import Self

from pydantic import Field, JsonValue

from cropsteer.errors import UserError
from cropsteer.scenario import Scenario
from cropsteer.validation import StrictModel

FORMAT_VERSION = 1


class Manifest(StrictModel):
    format_version: int = FORMAT_VERSION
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

    @classmethod
    def from_json(cls, text: bytes, origin: str) -> Self:
        try:
            data = json.loads(text)
        except ValueError as error:
            raise UserError(f"{origin}: the manifest is not JSON: {error}") from None
        found = data.get("format_version") if isinstance(data, dict) else None
        if isinstance(found, int) and found > FORMAT_VERSION:
            raise UserError(
                f"{origin} has format version {found}, and this cropsteer reads up to "
                f"{FORMAT_VERSION}. Upgrade cropsteer."
            )
        return cls.parse(data, f"{origin}: manifest")
