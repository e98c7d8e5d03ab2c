"""A round of the unattended evaluator: score what is new, judge it, and say how things stand."""

from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from cropsteer.cli.output import note
from cropsteer.errors import UserError
from cropsteer.policy.builtin import PREFIX, builtin_names
from cropsteer.registry import Registry, StorageError
from cropsteer.registry.records import Failure
from cropsteer.registry.references import label
from cropsteer.registry.standing import Standing, standings
from cropsteer_evaluator.settings import Mode, Settings, start_evaluator

if TYPE_CHECKING:
    from cropsteer_evaluator.evaluation import Evaluator

# These bound the number of series.
REPORTED_POLICIES, REPORTED_VERSIONS = 50, 5

# Faults of the machine or the store: they end the round, and count against no version.
OUTAGES = (StorageError, OSError, MemoryError, BrokenExecutor)


@dataclass
class Round:
    """What one round did, an entry for each version."""

    scored: list[dict[str, Any]] = field(default_factory=list)
    decisions: list[dict[str, Any]] = field(default_factory=list)
    failed: list[dict[str, Any]] = field(default_factory=list)
    standings: list[Standing] = field(default_factory=list)

    @contextmanager
    def guarding(self, name: str, version: int | None) -> Iterator[None]:
        """Note whatever is wrong with one version or policy, and go on to the next."""
        try:
            yield
        except OUTAGES:
            raise
        except Exception as error:
            self.failed.append({"policy": name, "version": version, "error": _cause(error)})
            note(f"{label(name, version)} failed: {_cause(error)}")


@dataclass
class Service:
    registry: Registry
    settings: Settings
    #: How challengers are compared. None promotes nothing.
    promotion: Mode | None = None
    retry_failed: bool = False

    def run_round(self) -> Round:
        done, backlog, readable = Round(), [], []
        for name in self.registry.names():
            with done.guarding(name, None):
                backlog += [(name, *work) for work in self._backlog(name)]
                readable.append(name)
        self.retry_failed = False
        if backlog:
            with start_evaluator(self.settings) as evaluator:
                for name, version, scored in backlog:
                    with done.guarding(name, version):
                        if not scored:
                            self._score(evaluator, name, version, done)
                        self._judge(evaluator, name, version, done)
        done.standings = self._standings(readable, done) or self._builtin_standings
        return done

    def _backlog(self, name: str) -> list[tuple[int, bool]]:
        """The versions that lack a result or a decision, and whether each has its result."""
        registry = self.registry
        scored = set(registry.results(name).numbers())
        waiting = set(registry.versions(name)) - scored
        if waiting and not self.retry_failed:
            failures = registry.failures(name)
            for version in waiting.intersection(failures.numbers()):
                if (failure := failures.get(version)) and failure.release == _release():
                    waiting.remove(version)
        if self.promotion:
            undecided = scored.difference(registry.decisions(name).numbers())
            waiting |= undecided - {registry.aliases(name).canary}
        return [(version, version in scored) for version in sorted(waiting)]

    def _score(self, evaluator: "Evaluator", name: str, version: int, done: Round) -> None:
        from cropsteer_evaluator.tasks import own_task

        results = self.registry.results(name)
        if results.get(version):  # Another evaluator got there first.
            return
        with suppress(UserError):
            if earlier := results.last():
                evaluator.reuse_baselines(earlier)
        try:
            bundle = self.registry.fetch(name, version)
            result = evaluator.evaluate(bundle, own_task(bundle, self.settings.weather))
        except OUTAGES:
            raise
        except Exception as error:
            failure = Failure(error=_cause(error), release=_release())
            self.registry.failures(name).replace(version, failure)
            raise
        results.add(version, result)
        figures = result.model_dump(include={"episodes", "mean_profit", "max_profit"})
        done.scored.append({"policy": name, "version": version, **figures})
        note(f"{name}@{version}: mean {result.mean_profit:,.2f}, max {result.max_profit:,.2f} $/ha")

    def _judge(self, evaluator: "Evaluator", name: str, version: int, done: Round) -> None:
        from cropsteer_evaluator.promotion import Judge

        if self.promotion and (
            decision := Judge(self.registry, evaluator, self.promotion).decide(name, version)
        ):
            verdict = decision.model_dump(include={"outcome", "reason", "champion"})
            done.decisions.append({"policy": name, "version": version, **verdict})
            note(f"{name}@{version} {decision.outcome}: {decision.reason}")

    def _standings(self, names: list[str], done: Round) -> list[Standing]:
        policies = []
        for name in names:
            with done.guarding(name, None):
                if versions := standings(self.registry, name, REPORTED_VERSIONS):
                    policies.append(versions)
        policies.sort(key=_importance, reverse=True)
        return [one for versions in policies[:REPORTED_POLICIES] for one in versions]

    @cached_property
    def _builtin_standings(self) -> list[Standing]:
        """What is served while the registry is empty. Nothing is stored or downloaded."""
        with start_evaluator(replace(self.settings, baselines=False)) as evaluator:
            from cropsteer_evaluator.tasks import has_weather_offline, own_task

            scored = []
            for builtin in builtin_names():
                name, version, bundle = self.registry.resolve(PREFIX + builtin)
                if has_weather_offline(bundle) or self.settings.weather:
                    result = evaluator.evaluate(bundle, own_task(bundle, self.settings.weather))
                    scored.append(Standing(name, version, "scored", evaluation=result))
            return scored


def _importance(versions: list[Standing]) -> tuple[bool, float]:
    """Policies that are served come first, and then those scored last."""
    times = [one.evaluation.time.timestamp() for one in versions if one.evaluation]
    return any(one.alias for one in versions), max(times, default=float("inf"))


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, UserError) else repr(error)


@cache
def _release() -> str:
    from importlib.metadata import version

    return version("cropsteer")
