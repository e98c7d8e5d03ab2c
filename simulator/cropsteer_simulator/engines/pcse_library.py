"""The one module that imports pcse 5.4.2, with all that this takes on today's Python."""

import collections
import collections.abc
import logging
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

__all__ = ["Engine", "ParameterProvider", "WeatherDataProvider", "forget_radiation", "pcse"]

# These would import pandas, SQLAlchemy and requests. They stay importable for whoever wants them.
_UNUSED_PARTS = ("db", "fileinput", "start_wofost", "tests")


@contextmanager
def _contained() -> Iterator[None]:
    """Importing pcse takes over logging, and fills a folder in the home or temporary directory."""
    for name in ("Iterable", "MutableMapping"):
        setattr(collections, name, getattr(collections.abc, name))
    stand_ins = {f"pcse.{name}": mock.Mock() for name in _UNUSED_PARTS}
    sys.modules.update(stand_ins)
    with (
        tempfile.TemporaryDirectory() as home,
        mock.patch.dict(os.environ, HOME=home, USERPROFILE=home),
        mock.patch.object(tempfile, "tempdir", home),
        mock.patch.object(sys, "path", list(sys.path)),
        mock.patch("logging.config.dictConfig"),
    ):
        # With a database in place, pcse neither builds one nor prints that it did.
        Path(home, ".pcse").mkdir()
        Path(home, ".pcse", "pcse.db").touch()
        yield
    for name in stand_ins:
        del sys.modules[name]
    for name in _UNUSED_PARTS:
        vars(sys.modules["pcse"]).pop(name, None)


with _contained():
    import pcse
    from pcse.base import ParameterProvider, WeatherDataProvider
    from pcse.engine import Engine

# pcse logs each dose, and warns at each season about a variable of its own.
logging.getLogger("pcse").setLevel(logging.ERROR)


def forget_radiation() -> None:
    """pcse caches the sun's path by radiation value, without bound."""
    pcse.util.astro.__defaults__[0].clear()
