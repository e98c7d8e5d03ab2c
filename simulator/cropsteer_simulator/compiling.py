"""How the simulator is compiled: once, and then loaded from numba's cache."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from cropsteer import limits, variables

Function = TypeVar("Function", bound=Callable[..., Any])

# No division checks and fused multiply-adds let loops over seasons become vector instructions.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}
_PACKAGE = Path(__file__).parent
_SOURCES = [
    *map(Path, (__file__, limits.__file__, variables.__file__)),
    *sorted(_PACKAGE.glob("engines/fast/*.py")),
]
_SOURCE_DIGEST = sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]


def compiled(function: Function) -> Function:
    """For a function that only compiled code calls."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options, **_OPTIONS)(function))


def entry_point(function: Function) -> Function:
    """For a function that Python calls. It is cached, and releases the interpreter's lock."""
    # numba watches only the function's own file. A name that follows the other files' content
    # keeps it from loading code that was compiled from an older model.
    function.__qualname__ += f"_{_SOURCE_DIGEST}"
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
