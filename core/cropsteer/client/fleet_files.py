"""A table of fields in, a table of advice out."""

import csv
import re
from collections.abc import Iterator
from itertools import compress
from math import isfinite
from pathlib import Path
from typing import NamedTuple, TextIO
from unicodedata import normalize

import numpy as np

from cropsteer.client.advice import FleetAdvice
from cropsteer.errors import UserError
from cropsteer.tables import naming, read_table
from cropsteer.variables import ACTIONS, DOSES, OBSERVATIONS, Float64

MOST_ROWS = 1_000_000
APPLIED = "applied_"
_VARIABLES = {it.name: it for it in OBSERVATIONS} | {APPLIED + it.name: it for it in DOSES}
_SPELLINGS = {re.sub(r"[\W_]", "", name.lower()): name for name in _VARIABLES}
# The first of these that a table has names its fields.
_ID_HEADINGS = ("fieldid", "field", "id", "fieldname", "name")
_HEADING = re.compile(r"(.*?)(?:[(\[](.*)[)\]])?", re.DOTALL)
_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d.]+$)")


class Fleet(NamedTuple):
    #: By the names that `variable_named` gives.
    columns: dict[str, Float64]
    ids: list[str] | None
    lines: list[int]


def variable_named(heading: str) -> str | None:
    """Such as LAI for `lai` or `LAI (ha/ha)`, and applied_N for `Applied N`."""
    return _SPELLINGS.get(_parts(heading)[0])


def read_fleet(path: Path, scaled: bool) -> Fleet:
    with naming(path):
        table = read_table(
            path,
            lambda row: sum(variable_named(cell) is not None for cell in row) > 2,
            MOST_ROWS,
            f"it has over {MOST_ROWS:,} rows: split it",
            skip=re.compile("$"),  # A field can have any name, so only empty rows are skipped.
        )
        if table is None:
            raise UserError(f"it needs a header with {', '.join(OBSERVATIONS.names)}")
        columns = {}
        for column, heading in enumerate(table.header):
            if name := variable_named(heading):
                if name in columns:
                    raise UserError(f"it has two columns for {name}")
                if name.startswith(APPLIED) or not scaled:
                    _check_unit(name, _parts(heading)[1])
                columns[name] = table.numbers(column)
        if missing := [name for name in OBSERVATIONS.names if name not in columns]:
            raise UserError(f"it has no column for {', '.join(missing)}")
        if not table.rows:
            raise UserError("it holds no field")
        headings = [_parts(heading)[0] for heading in table.header]
        ids = (table.cells(headings.index(name)) for name in _ID_HEADINGS if name in headings)
        names = next(ids, None)
        if "\N{REPLACEMENT CHARACTER}" in "".join(names or ()):
            raise UserError("a field's name is not in UTF-8: save the file as CSV UTF-8")
    return Fleet(columns, names, table.lines)


def write_csv(file: TextIO, ids: list[str] | None, advice: FleetAdvice) -> None:
    """In physical units, with a column for each action that the farm controls and each cap."""
    numbers = np.hstack([advice.actions, advice.budget_left])
    shown = np.asarray(np.isfinite(numbers).any(axis=0))
    headings = compress([*ACTIONS.names, *(f"left_{name}" for name in DOSES.names)], shown)
    # Formatting a row at once, to a float32's digits, is faster than the writer's way.
    pattern = ",".join(["%.8g"] * int(shown.sum()))
    texts = (pattern % tuple(row.tolist()) for row in numbers[:, shown])
    cells = (text.replace("nan", "").replace("inf", "").split(",") * bool(text) for text in texts)
    # A spreadsheet would run a name such as =A1 as a formula.
    names = ["'" + name if _FORMULA.match(name) else name for name in ids or [""] * len(numbers)]
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["field_id", "policy", "version", *headings, "clipped", "error"])
    rows = zip(names, advice.versions.tolist(), cells, _clipped(advice), strict=True)
    for row, (name, version, values, clipped) in enumerate(rows):
        error = advice.errors.get(row, "")
        answer = ["", ""] if error else [advice.policy, version]
        writer.writerow([name, *answer, *values, " ".join(clipped), error])


def records(ids: list[str] | None, advice: FleetAdvice) -> Iterator[dict[str, object]]:
    columns = (advice.versions, advice.actions, advice.scaled, advice.budget_left)
    rows = zip(*(column.tolist() for column in columns), _clipped(advice), strict=True)
    for row, (version, actions, scaled, left, clipped) in enumerate(rows):
        field_id = ids[row] if ids else ""
        if row in advice.errors:
            yield {"field_id": field_id, "error": advice.errors[row]}
            continue
        yield {
            "field_id": field_id,
            "policy": advice.policy,
            "version": version,
            "actions": _finite(ACTIONS.names, actions),
            "scaled": scaled,
            "clipped": clipped,
            "budget_left": _finite(DOSES.names, left),
        }


def _finite(names: tuple[str, ...], values: list[float]) -> dict[str, float]:
    return dict(compress(zip(names, values, strict=True), map(isfinite, values)))


def _clipped(advice: FleetAdvice) -> Iterator[list[str]]:
    return (list(compress(OBSERVATIONS.names, flags)) for flags in advice.clipped.tolist())


def _parts(heading: str) -> tuple[str, str]:
    """Its name in bare lower case, and any unit in brackets."""
    match = _HEADING.fullmatch(heading[:200].strip())
    assert match
    return re.sub(r"[\W_]", "", match[1].lower()), match[2] or ""


def _check_unit(name: str, stated: str) -> None:
    """Nothing is converted, so a column in another unit must not pass for ours."""
    unit = _VARIABLES[name].unit
    spelt = re.sub(r"\s", "", normalize("NFKC", stated).lower())
    same = {"ha/ha": ("m2/m2", "-"), "cm3/cm3": ("m3/m3", "-"), "cm/day": ("cm/d",)}
    if spelt not in ("", unit, *same.get(unit, ())):
        raise UserError(f"{name} is in {stated}: convert it to {unit}")
