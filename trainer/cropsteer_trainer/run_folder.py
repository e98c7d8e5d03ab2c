"""Where a run keeps its checkpoint, its TensorBoard log and its best season."""

import os
from itertools import count
from pathlib import Path
from typing import Any, Self

import torch

from cropsteer.errors import UserError

FORMAT_VERSION = 1


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.checkpoint = path, path / "checkpoint.pt"

    @classmethod
    def create(cls, parent: Path, stem: str) -> Self:
        """The next free `stem-1`, `stem-2`, ..., so that no run overwrites another."""
        parent.mkdir(parents=True, exist_ok=True)
        numbers = count(max(_numbers(parent, stem), default=0) + 1)
        while True:
            try:
                (path := parent / f"{stem}-{next(numbers)}").mkdir()
            except FileExistsError:
                continue
            return cls(path)

    @classmethod
    def latest(cls, parent: Path, stem: str) -> Self | None:
        """The last one that has a checkpoint."""
        folders = (cls(parent / f"{stem}-{n}") for n in sorted(_numbers(parent, stem))[::-1])
        return next((folder for folder in folders if folder.checkpoint.exists()), None)

    def save(self, state: dict[str, Any]) -> None:
        partial = self.checkpoint.with_suffix(".partial")
        with partial.open("wb") as file:
            try:
                torch.save({"format_version": FORMAT_VERSION, **state}, file)
            except RuntimeError as error:  # How torch reports a full disk.
                raise UserError(f"cannot write {partial}: {error.__context__ or error}") from None
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.checkpoint)

    def load(self) -> dict[str, Any]:
        try:
            state: dict[str, Any] = torch.load(self.checkpoint, weights_only=True)
            found = int(state["format_version"])
        except Exception:  # A damaged pickle can raise anything.
            raise UserError(f"{self.checkpoint} is damaged, or is not a checkpoint") from None
        if found > FORMAT_VERSION:
            raise UserError(f"{self.checkpoint} has format version {found}: upgrade cropsteer")
        return state


def _numbers(parent: Path, stem: str) -> list[int]:
    endings = (path.name.removeprefix(f"{stem}-") for path in parent.glob(f"{stem}-*"))
    return [int(ending) for ending in endings if ending.isdecimal()]
