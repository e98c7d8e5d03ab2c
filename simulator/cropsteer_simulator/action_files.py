"""Files of daily actions: a header with the 13 action names, then a row of scaled actions a day."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from cropsteer.errors import UserError
from cropsteer.tables import Row, naming, read_table
from cropsteer.variables import ACTIONS, Float32

MAX_DAYS = 10_000


def read_actions(path: Path) -> Float32:
    """[days, 13], in the order of ACTIONS. Other columns are ignored."""
    with naming(path):
        table = read_table(path, _is_header, MAX_DAYS, f"it has over {MAX_DAYS:,} days of actions")
        if table is None:
            raise UserError(f"found no header with the action names {', '.join(ACTIONS.names)}")
        names = [cell.upper() for cell in table.header]
        if missing := [name for name in ACTIONS.names if name not in names]:
            raise UserError(f"the header lacks {', '.join(missing)}")
        if repeated := [name for name in ACTIONS.names if names.count(name) > 1]:
            raise UserError(f"the header has {', '.join(repeated)} more than once")
        if not table.rows:
            raise UserError("it has no row of actions")
        actions = np.column_stack([table.numbers(names.index(name)) for name in ACTIONS.names])
        for row, column in np.argwhere(~np.isfinite(actions))[:1]:
            raise UserError(f"line {table.lines[row]}: {ACTIONS.names[column]} needs a number")
    return np.clip(actions, -1, 1).astype(np.float32)


def write_actions(path: Path, scaled: ArrayLike) -> None:
    # Nine digits give every float32 back exactly.
    rows = np.asarray(scaled, np.float32)
    np.savetxt(path, rows, fmt="%.9g", delimiter=",", header=",".join(ACTIONS.names), comments="")


def _is_header(row: Row) -> bool:
    return 2 * len({cell.upper() for cell in row} & set(ACTIONS.names)) > len(ACTIONS)
