"""All that a registry knows of how a version fared, for listings and metrics."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Self

from cropsteer.errors import UserError
from cropsteer.registry.records import Aliases, Evaluation
from cropsteer.registry.registry import Registry
from cropsteer.registry.storage import StorageError

_READS_AT_ONCE = 8


class Standing(NamedTuple):
    name: str
    version: int
    #: "not scored", "failed", "scored", "refused", "promoted" or "rolled back".
    state: str = "not scored"
    reason: str = ""
    alias: str | None = None
    evaluation: Evaluation | None = None

    @classmethod
    def read(cls, registry: Registry, name: str, version: int, aliases: Aliases) -> Self:
        alias = {aliases.champion: "champion", aliases.canary: "canary"}.get(version)
        try:
            evaluation = registry.evaluation(name, version)
            failure = None if evaluation else registry.failures(name).get(version)
            decision = registry.decisions(name).get(version)
        except StorageError:
            raise
        except UserError as error:
            return cls(name, version, "failed", str(error), alias)
        state, reason = "scored" if evaluation else "not scored", ""
        if failure:
            state, reason = "failed", failure.error
        elif version in aliases.rolled_back:
            state = "rolled back"
        elif decision:
            state, reason = decision.outcome, decision.reason
        return cls(name, version, state, reason, alias, evaluation)


def standings(registry: Registry, name: str, newest: int | None) -> list[Standing]:
    """The champion, the canary and the `newest` versions (None for all), oldest first."""
    aliases, versions = registry.aliases(name), registry.versions(name)
    served = filter(None, (aliases.champion, aliases.canary))
    chosen = sorted({*served, *(versions[-newest:] if newest else versions)})
    with ThreadPoolExecutor(_READS_AT_ONCE) as pool:
        return list(pool.map(lambda one: Standing.read(registry, name, one, aliases), chosen))
