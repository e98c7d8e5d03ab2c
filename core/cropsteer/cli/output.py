"""Results go to stdout; progress and notes go to stderr."""

import json
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


def print_json(result: Mapping[str, object]) -> None:
    print(json.dumps(result, allow_nan=False, default=str))


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def progress_bar() -> "Progress":
    """A progress bar that draws on a terminal only."""
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
