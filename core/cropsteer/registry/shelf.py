"""Numbered records of one kind, such as a policy's versions or the changes to its aliases."""

import re
from collections.abc import Callable
from typing import Generic, TypeVar

from cropsteer.registry.records import Record
from cropsteer.registry.storage import Storage

Kind = TypeVar("Kind", bound=Record)


class Shelf(Generic[Kind]):
    def __init__(self, storage: Storage, folder: str, kind: type[Kind]) -> None:
        self._storage, self._folder, self._kind = storage, folder, kind
        self._last_number = 0
        self._last_read: tuple[tuple[int, str | None], Kind | None] = ((0, None), None)

    def numbers(self, after: int = 0) -> list[int]:
        return sorted(self._tags(after))

    def get(self, number: int) -> Kind | None:
        key = self._key(number)
        content = self._storage.read(key)
        return None if content is None else self._kind.from_json(content, key)

    def add(self, number: int, record: Kind) -> bool:
        """Store `record` unless `number` is taken."""
        return self._storage.create(self._key(number), record.to_json())

    def replace(self, number: int, record: Kind) -> None:
        self._storage.write(self._key(number), record.to_json())

    def last(self) -> Kind | None:
        """The highest record. Once known, it costs one short listing until another is added."""
        return self._read(self._end())

    def append(self, record: Kind) -> int:
        while not self.add(number := self._end()[0] + 1, record):
            pass
        return number

    def advance(self, change: Callable[[Kind | None], Kind]) -> Kind:
        """Append `change` of the last record, starting again if another writer gets in first."""
        while True:
            end = self._end()
            if self.add(end[0] + 1, record := change(self._read(end))):
                return record

    def _end(self) -> tuple[int, str | None]:
        known = self._last_number
        # The last known record is gone only if the registry was replaced, as by a restore.
        tags = self._tags(max(known - 1, 0)) or (self._tags(0) if known else {})
        end = max(tags.items(), default=(0, None))
        self._last_number = end[0]
        return end

    def _read(self, end: tuple[int, str | None]) -> Kind | None:
        known_end, record = self._last_read
        if end != known_end:
            record = self.get(end[0])
            self._last_read = end, record
        return record

    def _tags(self, after: int) -> dict[int, str | None]:
        listing = self._storage.listing(self._folder, _file(after) if after else None)
        return {int(file[:8]): tag for file, tag in listing.items() if _FILE.fullmatch(file)}

    def _key(self, number: int) -> str:
        return f"{self._folder}/{_file(number)}"


# Padded, so that a store lists records in order and can start after any of them.
_FILE = re.compile(r"[0-9]{8}\.json")


def _file(number: int) -> str:
    return f"{number:08}.json"
