"""How a policy is named: NAME, NAME@VERSION, NAME@ALIAS or builtin:SCENARIO."""

import re
from typing import NamedTuple, Self

from cropsteer.errors import UserError
from cropsteer.policy.builtin import PREFIX
from cropsteer.scenario import NAME_PATTERN

ALIASES = ("champion", "canary")
BUILTIN_VERSION = 0


def check_name(name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise UserError(
            f"{name[:80]!r} is not a policy name: use up to 63 lower-case letters, digits, "
            "- and _, and start with a letter or digit"
        )
    return name


def label(name: str, version: int | None) -> str:
    return f"{name}@{version}" if version else name


class Reference(NamedTuple):
    name: str
    version: int | None = None
    alias: str | None = None
    builtin: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        if text.startswith(PREFIX):
            return cls(check_name(text.removeprefix(PREFIX)), builtin=True)
        name, at, choice = text.partition("@")
        check_name(name)
        if not at:
            return cls(name)
        if choice in ALIASES:
            return cls(name, alias=choice)
        if re.fullmatch(r"[0-9]{1,8}", choice):
            return cls(name, version=int(choice))
        raise UserError(f"{text[:160]!r}: after @ comes a version number, champion or canary")
