"""Whole objects in a folder or an object store. An object appears complete, or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore, MemoryStore, from_url

from cropsteer.errors import UserError

if TYPE_CHECKING:
    from obstore.store import ObjectStore

_CONFLICT_ATTEMPTS = 10


class NotFound(UserError):
    """The registry holds no such policy, version or alias."""


class StorageError(UserError):
    """The folder or object store failed. It says nothing about the policy that was asked for."""


class Storage:
    def __init__(self, location: str) -> None:
        self.location = location
        self._folder = None if "://" in location else Path(location).expanduser().absolute()
        self._store: ObjectStore | None = None

    def read(self, key: str) -> bytes | None:
        with self._open() as store:
            try:
                return bytes(store.get(key).bytes())
            except FileNotFoundError:
                return None

    def write(self, key: str, content: bytes) -> None:
        with self._open(writing=True) as store:
            store.put(key, content, use_multipart=False)
            self._flush(key)

    def create(self, key: str, content: bytes) -> bool:
        """Write `key` unless it exists. Of any number of writers, one gets True."""
        for _ in range(_CONFLICT_ATTEMPTS):
            with self._open(writing=True) as store:
                try:
                    store.put(key, content, mode="create")
                except AlreadyExistsError:
                    # S3 also says this to the retry of a write whose reply was lost, and (409)
                    # while a rival write is in flight, which may yet fail.
                    if (stored := self.read(key)) is None:
                        continue
                    return stored == content
                self._flush(key)
                return True
        raise StorageError(f"the registry {self.location} keeps refusing to create {key}")

    def listing(self, folder: str, after: str | None = None) -> dict[str, str | None]:
        """The entity tag of each object in `folder` whose name sorts after `after`."""
        with self._open() as store:
            pages = store.list(folder, offset=after and f"{folder}/{after}", chunk_size=1000)
            return {
                entry["path"].removeprefix(f"{folder}/"): entry["e_tag"]
                for entry in pages.collect()
            }

    def folders(self, folder: str) -> list[str]:
        with self._open() as store:
            paths = store.list_with_delimiter(folder)["common_prefixes"]
            return sorted(path.rpartition("/")[2] for path in paths)

    @contextmanager
    def _open(self, writing: bool = False) -> Iterator["ObjectStore"]:
        try:
            if self._store is None and (writing or not self._folder or self._folder.exists()):
                self._store = self._connect()
            # A folder that nobody has written to yet reads as empty.
            yield self._store or MemoryStore()
        except (BaseError, OSError, ValueError) as error:
            cause = str(error).partition("\n\nDebug source")[0]
            raise StorageError(f"cannot use the registry {self.location}: {cause}") from None

    def _connect(self) -> "ObjectStore":
        if self._folder:
            if not self._folder.is_dir():
                self._folder.mkdir(parents=True, exist_ok=True)
            return LocalStore(self._folder)
        if self.location.startswith(("file:", "memory:")):
            raise ValueError("give a folder as a plain path")
        return from_url(
            self.location,
            # Only an endpoint that the user spelt with http:// is reached without TLS.
            client_options={"allow_http": True},
            retry_config={"retry_timeout": timedelta(seconds=20)},
        )

    def _flush(self, key: str) -> None:
        """obstore leaves a local file in the page cache, where a power cut would lose it."""
        if self._folder and os.name == "posix":
            for path in (Path(key), *Path(key).parents):
                descriptor = os.open(self._folder / path, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)
