"""The files of a policy version, checked against its manifest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any, Self

from cropsteer.errors import UserError
from cropsteer.policy.manifest import Manifest

MANIFEST_FILE = "manifest.json"
GRAPH_FILE = "policy.onnx"


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    graph: bytes
    attachments: Mapping[str, bytes] = field(default_factory=dict)

    @classmethod
    def create(
        cls, graph: bytes, attachments: Mapping[str, bytes] | None = None, **description: Any
    ) -> Self:
        """A new bundle. `description` holds the manifest's other fields."""
        attachments = attachments or {}
        manifest = Manifest(
            created=datetime.now(UTC),
            graph_sha256=_digest(graph),
            attachments={name: _digest(content) for name, content in attachments.items()},
            **description,
        )
        return cls(manifest, graph, attachments)

    @classmethod
    def read(cls, read_file: Callable[[str], bytes], origin: str) -> Self:
        """Read a bundle through `read_file`, and refuse it unless every file is intact."""
        manifest = Manifest.from_json(read_file(MANIFEST_FILE), origin)

        def intact(name: str, digest: str) -> bytes:
            content = read_file(name)
            if _digest(content) != digest:
                raise UserError(f"{origin} is corrupt: {name} does not match its SHA-256")
            return content

        attachments = {name: intact(name, digest) for name, digest in manifest.attachments.items()}
        return cls(manifest, intact(GRAPH_FILE, manifest.graph_sha256), attachments)

    def files(self) -> dict[str, bytes]:
        manifest = self.manifest.model_dump_json(indent=2).encode() + b"\n"
        return {**self.attachments, GRAPH_FILE: self.graph, MANIFEST_FILE: manifest}


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()
