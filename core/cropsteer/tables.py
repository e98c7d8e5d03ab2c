"""Tables as people save them: text with any usual separator, or an Excel workbook."""

import csv
import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from json import detect_encoding
from pathlib import Path

import numpy as np

from cropsteer.errors import UserError
from cropsteer.variables import Float64

MAX_BYTES = 50_000_000
MAX_COLUMNS = 500
_MAX_LINES_ABOVE_HEADER = 300
_MAX_LINES = 1_100_000  # Empty ones too: a sheet can be formatted down to its last row.
_SHEET = "\v"
_SEPARATORS = (",", ";", "\t", "|", " ")
# Comments and summary rows. "#DIV/0!" and "#N/A" are cells, not comments.
_NOT_DATA = re.compile(r"$|!|```|#(?![A-Z])|(?i:(totals?|sum|mean|average)(?![a-z]))")
_BLANKS = frozenset(["", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none"])
# Between spaces, "tmax (C)" is one cell, and so is "(C)" alone.
_SPACED_CELL = re.compile(r"\([^()]*\)|[^\s(]+(?: ?\([^()]*\))?")

_GROUPED = r"[-+]?[1-9]\d{0,2}(?:[%s]\d{3})+"
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+")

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

    def cells(self, column: int) -> list[str]:
        return [row[column].strip() for row in self.rows]

    def numbers(self, column: int) -> Float64:
        """A column's values. A blank cell is NaN."""
        cells = self.cells(column)
        if "," not in self._decimal_marks:
            with suppress(ValueError):
                return np.fromiter(map(float, cells), np.float64, len(cells))
        numbers = np.empty(len(cells))
        for row, cell in enumerate(cells):
            try:
                numbers[row] = self._number(cell[:100])
            except ValueError:
                raise UserError(
                    f"line {self.lines[row]}: {self.header[column]} is {cell[:40]!r}, not a plain "
                    "number with the file's one decimal mark"
                ) from None
        return numbers

    def _number(self, cell: str) -> float:
        cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
        if cell.lower() in _BLANKS:
            return np.nan
        thousands = " ." if self._decimal_marks == {","} else " ,"
        if grouped := re.match(_GROUPED % thousands + r"(?!\d)", cell):
            if len(self._decimal_marks) != 1 and "," in grouped[0]:
                raise ValueError("1,234 could be either")
            cell = re.sub(f"[{thousands}]", "", grouped[0]) + cell[grouped.end() :]
        return float(cell.replace(",", "."))

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those that the first rows use in numbers such as 1,5 where it cannot mark thousands."""
        cells = {cell.strip().lstrip("\N{MINUS SIGN}") for row in self.rows[:400] for cell in row}
        plain = (cell for cell in cells if not re.fullmatch(_GROUPED % ".,", cell))
        return {number[1] for cell in plain if (number := _DECIMAL.fullmatch(cell))}


def read_text(path: Path) -> str:
    _check_size(path.stat().st_size)
    content = path.read_bytes()
    return io.TextIOWrapper(io.BytesIO(content), detect_encoding(content), "replace").read()


def read_table(
    path: Path,
    is_header: HeaderTest,
    max_rows: int,
    too_long: str,
    skip: re.Pattern[str] = _NOT_DATA,
) -> Table | None:
    """The table under the first row that passes `is_header`, or None if no row does.

    A row is left out if `skip` matches the start of its joined cells.
    """
    _check_size(path.stat().st_size)
    try:
        for separator, rows in _sheets(path) if zipfile.is_zipfile(path) else _splittings(path):
            above: list[Row] = []
            for row in islice(rows, _MAX_LINES_ABOVE_HEADER):
                header = [cell.strip() for cell in row]
                if len(header) <= MAX_COLUMNS and is_header(header):
                    table = Table(separator, above, header, [], [])
                    _take_rows(table, rows, max_rows, too_long, skip)
                    return table
                above.append(header)
    except (csv.Error, SyntaxError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"it is damaged, or no table: {error}") from None
    return None


def _take_rows(
    table: Table, rows: Iterable[Row], max_rows: int, too_long: str, skip: re.Pattern[str]
) -> None:
    while not table.header[-1]:
        table.header.pop()
    width = len(table.header)
    for line, row in enumerate(rows, len(table.above_header) + 2):
        if line > _MAX_LINES:
            raise UserError(too_long)
        if skip.match("".join(row).strip()):
            continue
        if table.separator == _SHEET:  # A sheet stores no empty cells at the end of a row.
            row += [""] * (width - len(row))
        if len(row) < width or "".join(row[width:]).strip():
            raise UserError(f"line {line} has {len(row)} cells, but the header has {width}")
        if row[:width] == table.header:  # Files that were joined repeat their header.
            continue
        if len(table.rows) == max_rows:
            raise UserError(too_long)
        table.rows.append(row)
        table.lines.append(line)


def _splittings(path: Path) -> Iterator[tuple[str, Iterator[Row]]]:
    text = read_text(path)
    for separator in _SEPARATORS:
        lines = io.StringIO(text)
        if separator == " ":
            yield separator, (_SPACED_CELL.findall(line.partition("!")[0]) for line in lines)
        else:
            yield separator, csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _sheets(path: Path) -> Iterator[tuple[str, Iterator[Row]]]:
    try:
        from openpyxl import load_workbook
    except ModuleNotFoundError:
        raise UserError("save the workbook as CSV, or install the evaluator extra") from None
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(member.file_size for member in archive.infolist()))
        workbook = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except (KeyError, OSError, SyntaxError, ValueError, zipfile.BadZipFile):
        raise UserError("it is an archive, but no Excel workbook that can be read") from None
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()
        yield _SHEET, (["" if cell is None else str(cell) for cell in row] for row in sheet.values)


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
