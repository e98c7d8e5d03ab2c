"""Where policy versions, their results and their aliases are kept: a folder or an object store."""

from cropsteer.registry.records import Aliases, Evaluation
from cropsteer.registry.references import Reference, check_name
from cropsteer.registry.registry import Registry, ResolvedPolicy
from cropsteer.registry.storage import NotFound, StorageError

__all__ = [
    "Aliases",
    "Evaluation",
    "NotFound",
    "Reference",
    "Registry",
    "ResolvedPolicy",
    "StorageError",
    "check_name",
]
