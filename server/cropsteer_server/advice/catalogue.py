"""Turns the reference in a request into the versions that answer it."""

import logging
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from cropsteer.errors import UserError
from cropsteer.policy.builtin import PREFIX, builtin_names, load_builtin
from cropsteer.registry import NotFound, Reference, Registry, StorageError
from cropsteer_server.advice.follower import Followed, Follower
from cropsteer_server.advice.refusals import BrokenPolicy, Invalid, Unavailable, Unknown
from cropsteer_server.advice.routes import Route
from cropsteer_server.advice.version import Version

DEFAULT_BUILTIN = "chamber"
# Versions that are asked for by number. Past this many, the one that was loaded first goes.
MOST_PINNED = 16
log = logging.getLogger(__name__)


class Catalogue:
    def __init__(self, registry: Registry | None, default: str = "") -> None:
        self.follower = Follower(registry) if registry else None
        self._default = default
        self.builtin: dict[str, Route] = {}
        for name in builtin_names():
            route = self.builtin[PREFIX + name] = Route(
                Version(PREFIX + name, 0, load_builtin(name))
            )
            if registry is None:
                self.builtin[name] = route
        self._pinned: dict[tuple[str, int], Route] = {}
        self._loading: dict[tuple[str, int], Future[Route]] = {}
        self._loader = ThreadPoolExecutor(1)
        must_be_builtin = default and (Reference.parse(default).builtin or registry is None)
        if must_be_builtin and default not in self.builtin:
            raise UserError(f"the default policy {default} is none of {', '.join(self.builtin)}")

    @property
    def policies(self) -> dict[str, Followed]:
        return self.follower.policies if self.follower else {}

    @property
    def ready(self) -> bool:
        return self.follower is None or self.follower.has_read

    @property
    def default(self) -> str:
        """What a request that names no policy gets, or "" if that would be a guess."""
        if self._default or self.follower is None:
            return self._default or DEFAULT_BUILTIN
        promoted = [name for name, policy in self.policies.items() if policy.route or policy.fault]
        return promoted[0] if len(promoted) == 1 and self.ready else ""

    def loaded(self) -> Iterator[tuple[str, Version]]:
        """Each version in memory, with its role."""
        yield from (("builtin", it.main) for key, it in self.builtin.items() if key == it.main.name)
        yield from (pair for policy in self.policies.values() for pair in policy.roles.items())
        yield from (("pinned", route.main) for route in self._pinned.values())

    def poll(self) -> None:
        if self.follower:
            self.follower.poll()
            for route in self._pinned.values():
                self.follower.read_evaluation(route.main)

    def route(self, text: str) -> Route | Future[Route]:
        """The route, or its future if a version has to be fetched first. This never blocks."""
        text = text or self.default
        policy = self.policies.get(text)
        if route := (policy.route if policy else self.builtin.get(text)):
            return route
        if not self.ready and not text.startswith(PREFIX):
            raise Unavailable("the server has not been able to read its registry yet")
        if not text:
            raise Invalid(f"name a policy: {self._on_offer()}")
        try:
            reference = Reference.parse(text)
        except UserError as error:
            raise Invalid(str(error)) from None
        if reference.builtin or self.follower is None:
            raise Unknown(f"there is no policy {text}: {self._on_offer()}")
        if reference.version is not None:
            return self._by_number(self.follower, reference.name, reference.version)
        return self._by_alias(reference.name, reference.alias or "champion")

    def _by_alias(self, name: str, alias: str) -> Route:
        if (policy := self.policies.get(name)) is None:
            raise Unknown(f"there is no policy {name}: {self._on_offer()}")
        if version := policy.roles.get(alias):
            return Route(version)
        if policy.fault:
            raise BrokenPolicy(f"{name} has no {alias} that loads: see the server's log")
        raise Unknown(f"{name} has no {alias}: promote a version, or ask for {name}@VERSION")

    def _by_number(self, follower: Follower, name: str, number: int) -> Route | Future[Route]:
        for version in self.policies.get(name, Followed()).roles.values():
            if version.number == number:
                return Route(version)
        key = name, number
        if route := self._pinned.get(key):
            return route
        if follower.outage:
            raise Unavailable(f"{name}@{number} is not loaded, and the registry is down")
        self._loading = {key: it for key, it in self._loading.items() if not it.done()}
        if key not in self._loading:
            self._loading[key] = self._loader.submit(self._pin, follower, name, number)
        return self._loading[key]

    def _pin(self, follower: Follower, name: str, number: int) -> Route:
        # The registry's own messages name its location, which is not the caller's business.
        try:
            route = Route(follower.load(name, number))
        except NotFound:
            raise Unknown(f"there is no policy version {name}@{number}") from None
        except UserError as error:
            log.error("cannot load", extra={"data": {"policy": name, "cause": str(error)}})
            refusal = Unavailable if isinstance(error, StorageError) else BrokenPolicy
            raise refusal(f"{name}@{number} does not load: see the server's log") from None
        kept = [*self._pinned.items(), ((name, number), route)][-MOST_PINNED:]
        self._pinned = dict(kept)
        return route

    def _on_offer(self) -> str:
        promoted = [name for name, policy in self.policies.items() if policy.route]
        return f"this server has {', '.join([*promoted, *self.builtin])}"
