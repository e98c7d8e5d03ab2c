"""Strict data models, whose faults read as one short line each."""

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
