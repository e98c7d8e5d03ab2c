"""The three changes to a policy's aliases. Each gives the next state from the present one."""

from cropsteer.errors import UserError
from cropsteer.registry.records import Aliases


def crown(now: Aliases, version: int, reason: str) -> Aliases:
    """A new champion. It ends any canary, which was on trial against the old one."""
    if version == now.champion:
        raise UserError(f"version {version} is the champion already")
    served = (now.champion, *now.former_champions) if now.champion else ()
    return Aliases(
        champion=version,
        former_champions=_without(served, version),
        rolled_back=_without(now.rolled_back, version),
        reason=reason,
    )


def start_canary(now: Aliases, version: int, share: float, reason: str) -> Aliases:
    if not 0 < share < 1:
        raise UserError(f"a canary's share lies between 0 and 1, such as 0.1, but is {share:g}")
    if now.champion in (None, version):
        raise UserError("a canary needs another version as the champion, for the other fields")
    return Aliases(
        champion=now.champion,
        canary=version,
        canary_share=share,
        former_champions=now.former_champions,
        rolled_back=_without(now.rolled_back, version),
        reason=reason,
    )


def roll_back(now: Aliases, reason: str) -> Aliases:
    if now.champion is None:
        raise UserError("no version has been promoted, so there is nothing to take back")
    withdrawn = now.canary or now.champion
    remaining = _without((now.champion, *now.former_champions), withdrawn)
    if not remaining:
        raise UserError(
            f"version {withdrawn} is the first champion, and without it the farms would get no "
            "answer: promote another version instead"
        )
    return Aliases(
        champion=remaining[0],
        former_champions=remaining[1:],
        rolled_back=(*now.rolled_back, withdrawn),
        reason=reason,
    )


def _without(versions: tuple[int, ...], version: int) -> tuple[int, ...]:
    return tuple(other for other in versions if other != version)
