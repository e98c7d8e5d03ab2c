"""Tables as people save them: text with any usual separator, or an Excel workbook."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from cropsteer.errors import UserError
from cropsteer.variables import Float64

MAX_BYTES = 50_000_000
MAX_COLUMNS = 1000
_MAX_LINES_ABOVE_HEADER = 300
_SEPARATORS = (",", ";", "\t", "|", " ")
_COMMENT_MARKS = ("#", "!")
_BLANKS = frozenset(["", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none"])
# Between spaces, "tmax (C)" is one cell, and so is "(C)" alone.
_SPACED_CELL = re.compile(r"\([^()]*\)|[^\s(]+(?: ?\([^()]*\))?")

Row = list[str]
HeaderTest = Callable[[Row], bool]


@dataclass
class Table:
    separator: str
    above_header: list[Row]
    header: Row
    rows: list[Row]
    #: Each row's place in the file, for messages.
    lines: list[int]
    _decimal_marks: dict[str, str] = field(default_factory=dict)

    def cells(self, column: int) -> list[str]:
        return [row[column].strip() for row in self.rows]

    def numbers(self, column: int) -> Float64:
        """A column's values. A blank cell is NaN."""
        cells = self.cells(column)
        self._check_decimal_mark(cells)
        numbers = []
        for line, cell in zip(self.lines, cells, strict=True):
            try:
                numbers.append(float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")))
            except ValueError:
                if cell.lower() not in _BLANKS:
                    name = self.header[column]
                    raise UserError(f"line {line}: {name} is {cell[:40]!r}, not a number") from None
                numbers.append(np.nan)
        return np.array(numbers, np.float64)

    def _check_decimal_mark(self, cells: list[str]) -> None:
        for mark in ".,":
            if example := next((cell for cell in cells if mark in cell), None):
                self._decimal_marks.setdefault(mark, example[:40])
        if len(self._decimal_marks) == 2:
            examples = " and ".join(map(repr, self._decimal_marks.values()))
            raise UserError(
                f"it has both points and commas in numbers ({examples}): "
                "use one decimal mark, and no thousands separator"
            )


def read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    _check_size(path.stat().st_size)
    text = from_bytes(path.read_bytes(), threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"])
    return str(text.best() or "")


def read_table(path: Path, is_header: HeaderTest, max_rows: int, too_long: str) -> Table | None:
    """The table under the first row that passes `is_header`, or None if no row does."""
    _check_size(path.stat().st_size)
    try:
        for separator, rows in _sheets(path) if zipfile.is_zipfile(path) else _splittings(path):
            above: list[Row] = []
            for row in islice(rows, _MAX_LINES_ABOVE_HEADER):
                header = [cell.strip() for cell in row]
                if len(header) <= MAX_COLUMNS and is_header(header):
                    table = Table(separator, above, header, [], [])
                    _take_rows(table, rows, max_rows, too_long)
                    return table
                above.append(header)
    except csv.Error as error:
        raise UserError(f"it is not a table: {error}") from None
    return None


def _take_rows(table: Table, rows: Iterable[Row], max_rows: int, too_long: str) -> None:
    while not table.header[-1]:
        table.header.pop()
    width = len(table.header)
    for line, row in enumerate(rows, len(table.above_header) + 2):
        text = "".join(row).strip()
        if not text or (text.startswith(_COMMENT_MARKS) and not text.startswith("#N/A")):
            continue
        if len(row) < width or "".join(row[width:]).strip():
            raise UserError(f"line {line} has {len(row)} cells, but the header has {width}")
        if row[:width] == table.header:  # Files that were joined repeat their header.
            continue
        if len(table.rows) == max_rows:
            raise UserError(too_long)
        table.rows.append(row)
        table.lines.append(line)


def _splittings(path: Path) -> Iterator[tuple[str, Iterator[Row]]]:
    lines = read_text(path).splitlines()
    for separator in _SEPARATORS:
        if separator == " ":
            yield separator, (_SPACED_CELL.findall(line.partition("!")[0]) for line in lines)
        else:
            yield separator, csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _sheets(path: Path) -> Iterator[tuple[str, Iterator[Row]]]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(member.file_size for member in archive.infolist()))
        workbook = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except (KeyError, OSError, SyntaxError, ValueError, zipfile.BadZipFile):
        raise UserError("it is an archive, but no Excel workbook that can be read") from None
    for sheet in workbook.worksheets:
        yield "\t", (["" if cell is None else str(cell) for cell in row] for row in sheet.values)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(f"it holds {size / 1e6:,.1f} MB, past the limit of {MAX_BYTES // 10**6} MB")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Begin the message of any fault with the file's name."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror or error}") from None
