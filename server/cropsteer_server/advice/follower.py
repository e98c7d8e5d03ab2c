"""Keeps each policy's champion and canary loaded as the registry changes."""

import logging
from dataclasses import dataclass, replace

from cropsteer.errors import UserError
from cropsteer.registry import Aliases, Registry, StorageError
from cropsteer_server.advice.routes import Route
from cropsteer_server.advice.version import Version

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Followed:
    """What is known of a policy. Where the registry wants a bad version, the last good one."""

    versions: tuple[int, ...] = ()
    route: Route | None = None
    #: Why a version that should be serving is not.
    fault: str = ""

    @property
    def roles(self) -> dict[str, Version]:
        main, canary = self.route[:2] if self.route else (None, None)
        return {role: it for role, it in (("champion", main), ("canary", canary)) if it}


class Follower:
    """`policies` is replaced whole and never changed, so that calls read it with no lock."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.policies: dict[str, Followed] = {}
        self.has_read = False
        self.outage = ""

    def poll(self) -> None:
        outage = ""
        try:
            names = self.registry.names()
            for name in names:
                self.policies = {**self.policies, name: self._follow(name)}
            self.has_read = True
            # A registry only grows, so this one has been unmounted or emptied by mistake.
            if lost := self.policies.keys() - names:
                outage = f"the registry no longer holds {', '.join(sorted(lost))}"
        except StorageError as error:
            outage = str(error)
        if outage and not self.outage:
            log.error("the registry is down", extra={"data": {"cause": outage}})
        elif self.outage and not outage:
            log.info("the registry is back")
        self.outage = outage

    def load(self, name: str, number: int) -> Version:
        version = Version(name, number, self.registry.fetch(name, number))
        self.read_evaluation(version)
        log.info("loaded", extra={"data": {"policy": name, "version": number}})
        return version

    def read_evaluation(self, version: Version) -> None:
        """A version can be served before it has been scored, or with its result damaged."""
        if version.evaluation is None:
            try:
                version.evaluation = self.registry.evaluation(version.name, version.number)
            except UserError as error:
                log.debug("cannot read an evaluation", extra={"data": {"cause": str(error)}})

    def _follow(self, name: str) -> Followed:
        before = self.policies.get(name, Followed())
        newer = self.registry.versions(name, after=max(before.versions, default=0))
        now = replace(before, versions=(*before.versions, *newer))
        try:
            now = self._switch(name, now, self.registry.aliases(name))
        except StorageError:
            raise
        except UserError as error:
            now = replace(now, fault=str(error))
        if now.fault and now.fault != before.fault:
            log.error("cannot load", extra={"data": {"policy": name, "cause": now.fault}})
        if now.route != before.route:
            roles = {role: version.number for role, version in now.roles.items()}
            log.info("switched", extra={"data": {"policy": name, **roles}})
        for version in now.roles.values():
            self.read_evaluation(version)
        return now

    def _switch(self, name: str, before: Followed, aliases: Aliases) -> Followed:
        if aliases.champion is None:
            return replace(before, fault="the champion's alias is gone" if before.route else "")
        loaded = {version.number: version for version in before.roles.values()}
        faults = []

        def intact(number: int) -> Version | None:
            try:
                return loaded.get(number) or self.load(name, number)
            except StorageError:
                raise
            except UserError as error:
                faults.append(str(error))
                return None

        champion = intact(aliases.champion) or before.roles.get("champion")
        # A server that starts now has no last good version, so it takes the one before.
        champion = champion or next(filter(None, map(intact, aliases.former_champions)), None)
        canary = intact(aliases.canary) if aliases.canary else None
        share = aliases.canary_share if canary else 0.0
        route = Route(champion, canary, share) if champion else None
        return Followed(before.versions, route, "; ".join(faults))
