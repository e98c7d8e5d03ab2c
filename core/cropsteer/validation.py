"""Strict data models, whose faults read as one short line each."""

import json
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from cropsteer.errors import UserError


class StrictModel(BaseModel):
    """Immutable data that refuses unknown keys and non-finite numbers."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, data: Any, origin: str) -> Self:
        """Validate `data`, naming `origin` and each key at fault in the error."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            faults = "; ".join(_describe(fault) for fault in error.errors())
            raise UserError(f"{origin}: {faults}") from None


class Versioned(StrictModel):
    """Data that users store. The default `format_version` is the newest that can be read."""

    format_version: int = 1

    @classmethod
    def from_json(cls, text: bytes, origin: str) -> Self:
        try:
            data = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise UserError(f"{origin} is corrupt: it is not JSON: {error}") from None
        found = data.get("format_version") if isinstance(data, dict) else None
        newest = cls.model_fields["format_version"].default
        if isinstance(found, int) and found > newest:
            raise UserError(
                f"{origin} has format version {found}, and this cropsteer reads up to {newest}. "
                "Upgrade cropsteer."
            )
        return cls.parse(data, origin)


def _describe(fault: Any) -> str:
    key = ".".join(str(part) for part in fault["loc"])
    if fault["type"] == "extra_forbidden":
        return f"unknown key {key}"
    if fault["type"] == "missing":
        return f"{key} is missing"
    message = fault["msg"].removeprefix("Value error, ")
    if isinstance(fault["input"], str | int | float):
        message += f" (got {fault['input']!r})"
    return f"{key}: {message}" if key else str(message)
