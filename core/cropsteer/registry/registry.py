"""The registry only grows, and each change is one object that is created if it is absent.

files/SHA256.onnx                 graphs and attachments, written before their version
policies/NAME/versions/N.json     the manifest; creating it publishes version N
policies/NAME/results/N.json      its evaluation (or failures/N.json), then decisions/N.json
policies/NAME/aliases/K.json      champion and canary after the K-th change
"""

import json
import re
from collections.abc import Callable
from hashlib import sha256
from pathlib import PurePosixPath
from typing import NamedTuple

from cropsteer.errors import UserError
from cropsteer.policy.builtin import PREFIX, load_builtin
from cropsteer.policy.bundle import GRAPH_FILE, MANIFEST_FILE, Bundle
from cropsteer.policy.manifest import Manifest
from cropsteer.registry import aliases as changes
from cropsteer.registry.records import Aliases, Decision, Evaluation, Failure, Publication
from cropsteer.registry.references import BUILTIN_VERSION, Reference, check_name, label
from cropsteer.registry.shelf import Kind, Shelf
from cropsteer.registry.storage import NotFound, Storage
from cropsteer.scenario import NAME_PATTERN

_NO_ALIASES = Aliases.model_construct()


class ResolvedPolicy(NamedTuple):
    """A built-in policy has the name builtin:SCENARIO, and version 0."""

    name: str
    version: int
    bundle: Bundle

    @property
    def label(self) -> str:
        return label(self.name, self.version)


class Registry:
    def __init__(self, location: str) -> None:
        self.location = location
        self._storage = Storage(location)
        self._polled: dict[str, Shelf[Aliases]] = {}

    def names(self) -> list[str]:
        folders = self._storage.folders("policies")
        return [name for name in folders if re.fullmatch(NAME_PATTERN, name)]

    def versions(self, name: str, after: int = 0) -> list[int]:
        return self._publications(name).numbers(after)

    def publish(self, name: str, bundle: Bundle) -> int:
        publications, files = self._publications(name), bundle.files()
        manifest = json.loads(files.pop(MANIFEST_FILE))
        for file, content in files.items():
            self._storage.write(_file_key(file, sha256(content).hexdigest()), content)
        return publications.append(Publication(manifest=manifest))

    def manifest(self, name: str, version: int) -> Manifest:
        return Manifest.from_json(self._manifest_json(name, version), f"{name}@{version}")

    def fetch(self, name: str, version: int) -> Bundle:
        origin, text = f"{name}@{version}", self._manifest_json(name, version)
        manifest = Manifest.from_json(text, origin)
        digests = {**manifest.attachments, GRAPH_FILE: manifest.graph_sha256}

        def read_file(file: str) -> bytes:
            if file == MANIFEST_FILE:
                return text
            if (content := self._storage.read(_file_key(file, digests[file]))) is None:
                raise UserError(f"{origin} is corrupt: its {file} is missing")
            return content

        return Bundle.read(read_file, origin)

    def resolve(self, reference: str) -> ResolvedPolicy:
        parsed = Reference.parse(reference)
        if parsed.builtin:
            return ResolvedPolicy(PREFIX + parsed.name, BUILTIN_VERSION, load_builtin(parsed.name))
        version = self.version_of(parsed)
        return ResolvedPolicy(parsed.name, version, self.fetch(parsed.name, version))

    def version_of(self, reference: Reference) -> int:
        """A plain name means its champion, else its newest version."""
        name = reference.name
        if reference.version is not None:
            return reference.version
        aliases = self.aliases(name)
        if version := aliases.canary if reference.alias == "canary" else aliases.champion:
            return version
        if not (versions := self.versions(name)):
            raise self._no_such_policy(name)
        if reference.alias:
            raise NotFound(f"{name} has no {reference.alias}")
        return versions[-1]

    def aliases(self, name: str) -> Aliases:
        """Asked again, this reads only what changed, so a server can poll with it."""
        shelf = self._alias_changes(name)
        if (aliases := shelf.last()) is None:
            return _NO_ALIASES
        self._polled[name] = shelf
        return aliases

    def history(self, name: str) -> list[Aliases]:
        shelf = self._alias_changes(name)
        return [change for number in shelf.numbers() if (change := shelf.get(number))]

    def promote(
        self, name: str, version: int, canary_share: float | None = None, reason: str = ""
    ) -> Aliases:
        """Make an intact `version` the champion or, given a share, the canary."""
        self.fetch(name, version)
        if canary_share is None:
            return self.change_aliases(name, lambda now: changes.crown(now, version, reason))
        return self.change_aliases(
            name, lambda now: changes.start_canary(now, version, canary_share, reason)
        )

    def rollback(self, name: str, reason: str = "") -> Aliases:
        """Take back the last promotion: the canary if there is one, else the champion."""
        if not self.versions(name):
            raise self._no_such_policy(name)
        return self.change_aliases(name, lambda now: changes.roll_back(now, reason))

    def change_aliases(self, name: str, change: Callable[[Aliases], Aliases]) -> Aliases:
        """Apply `change` to the aliases as they are at the moment of writing."""
        return self._alias_changes(name).advance(lambda now: change(now or _NO_ALIASES))

    def evaluation(self, name: str, version: int) -> Evaluation | None:
        return self.results(name).get(version)

    def results(self, name: str) -> Shelf[Evaluation]:
        return self._shelf(name, "results", Evaluation)

    def failures(self, name: str) -> Shelf[Failure]:
        return self._shelf(name, "failures", Failure)

    def decisions(self, name: str) -> Shelf[Decision]:
        return self._shelf(name, "decisions", Decision)

    def _publications(self, name: str) -> Shelf[Publication]:
        return self._shelf(name, "versions", Publication)

    def _alias_changes(self, name: str) -> Shelf[Aliases]:
        return self._polled.get(name) or self._shelf(name, "aliases", Aliases)

    def _shelf(self, name: str, folder: str, kind: type[Kind]) -> Shelf[Kind]:
        return Shelf(self._storage, f"policies/{check_name(name)}/{folder}", kind)

    def _manifest_json(self, name: str, version: int) -> bytes:
        if publication := self._publications(name).get(version):
            return json.dumps(publication.manifest).encode()
        if versions := self.versions(name):
            raise NotFound(f"{name} has no version {version}; its newest is {versions[-1]}")
        raise self._no_such_policy(name)

    def _no_such_policy(self, name: str) -> NotFound:
        return NotFound(f"the registry {self.location} has no policy {name}")


def _file_key(file: str, digest: str) -> str:
    return f"files/{digest}{PurePosixPath(file).suffix}"
