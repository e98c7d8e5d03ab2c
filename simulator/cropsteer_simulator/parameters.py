"""Crop, soil and site parameters, read from files in PCSE's (CABO) format."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from cropsteer.errors import UserError
from cropsteer.tables import read_text
from cropsteer.variables import Float64

Value = float | tuple[float, ...]
KINDS = ("crop", "soil", "site")
MAX_FILE_BYTES = 1_000_000
MAX_TABLE_POINTS = 32

_SWITCHES = {"IDSL": (0, 1, 2), "IOX": (0, 1), "IAIRDU": (0, 1), "IFUNRN": (0, 1)}
_VERNALISATION: dict[str, Value] = {
    "VERNSAT": 0.0,
    "VERNBASE": 0.0,
    "VERNDVS": 0.0,
    "VERNRTB": (),
}
_POSITIVE = "TSUM1 TSUM2 TDWI SPAN CVL CVO CVR CVS Q10 RDI RDMSOL CRAIRC DEPNR TCNT TCPT TCKT CO2"
_MAY_BE_NEGATIVE = "TBASE TBASEM DLO DLC DEFLIM"
_FRACTIONS = "SMW SMFCF SM0 CRAIRC NOTINF PERDL RDRLV_NPK NFIX_FR CVL CVO CVR CVS"
# A file may leave out these of the demonstration files' parameters, since the model uses none.
_UNUSED = "LAIEM RDRLTB DVSDR DVSDLT SMTAB CONTAB K0 SPADS SPODS SPASS SPOSS DEFLIM"


def pcse_data_folder() -> Path:
    """The sample data that pcse installs, found without importing pcse."""
    spec = find_spec("pcse")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(name="pcse")
    return Path(spec.origin).parent / "tests" / "test_data"


def demonstration_values(kind: str) -> dict[str, Value]:
    return read_parameter_file(pcse_data_folder() / f"wofost_npk.{kind}")


def read_replacement(kind: str, path: Path) -> dict[str, Value]:
    """The parameters in a user's `kind` file, which has to state all that the model uses."""
    if not path.is_file():
        raise UserError(f"there is no {kind} file {path}")
    values, expected = read_parameter_file(path), demonstration_values(kind)
    if missing := sorted(expected.keys() - values.keys() - set(_UNUSED.split())):
        more = f" and {len(missing) - 8} more" if len(missing) > 8 else ""
        raise UserError(f"the {kind} file {path} lacks {', '.join(missing[:8])}{more}")
    known = _known_parameters().keys()
    return {name: value for name, value in values.items() if name in known}


def read_parameter_file(path: Path) -> dict[str, Value]:
    """Every `NAME = number` and `NAME = x, y, x, y, ...` in the file. Texts are skipped."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path} is over {MAX_FILE_BYTES:,} bytes: too large for a parameter file")
    text = read_text(path)
    text = re.sub(r"(?m)^[^\S\n]*\*.*|!.*|'[^'\n]*'", lambda m: "''" * (m[0][0] == "'"), text)
    _title, *pieces = re.split(r"\b(\w+)[^\S\n]*=", text)
    values: dict[str, Value] = {}
    for name, body in zip(map(str.upper, pieces[::2]), pieces[1::2], strict=True):
        if "''" in body:
            continue
        try:
            numbers = tuple(float(word) for word in re.findall(r"[^\s,;]+", body))
        except ValueError:
            raise UserError(f"{path}: {name} should be numbers, not {body.strip()!r}") from None
        if name in values:
            raise UserError(f"{path} sets {name} twice")
        values[name] = numbers[0] if len(numbers) == 1 else numbers
    return values


def _known_parameters() -> dict[str, Value]:
    values = dict(_VERNALISATION)
    for kind in KINDS:
        values |= demonstration_values(kind)
    return values


class Parameters(Mapping[str, Value]):
    """The demonstration wheat with `overrides` laid over it, checked, by WOFOST's codes."""

    def __init__(self, overrides: Mapping[str, Value]) -> None:
        self._values = _known_parameters()
        for name, value in overrides.items():
            if name not in self._values:
                hint = "".join(f"; did you mean {m}?" for m in get_close_matches(name, self, 1))
                raise UserError(f"there is no model parameter {name}{hint}")
            if isinstance(value, tuple) != isinstance(self[name], tuple):
                form = "a table of x, y pairs" if isinstance(self[name], tuple) else "one number"
                raise UserError(f"the parameter {name} should be {form}, not {value}")
            self._values[name] = _trim_table(name, value) if isinstance(value, tuple) else value
        if self["IDSL"] != 2:
            self._values = {k: v for k, v in self.items() if k not in _VERNALISATION}
        elif missing := sorted(_VERNALISATION.keys() - overrides.keys()):
            raise UserError(f"IDSL = 2 turns on vernalisation, which needs {', '.join(missing)}")
        self._check_numbers()
        self._check_relations()

    def __getitem__(self, name: str) -> Value:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def number(self, name: str) -> float:
        value = self[name]
        assert not isinstance(value, tuple)
        return value

    def points(self, name: str) -> tuple[Float64, Float64]:
        table = np.asarray(self[name])
        return table[::2], table[1::2]

    def interpolate(self, name: str, x: ArrayLike) -> Float64:
        """The table `name` at `x`: linear between its points, level beyond them."""
        return np.asarray(np.interp(np.asarray(x, np.float64), *self.points(name)))

    def _check_numbers(self) -> None:
        for name, value in self.items():
            if not np.isfinite(value).all():
                raise UserError(f"the parameter {name} should be finite, not {value}")
            if isinstance(value, tuple):
                continue
            if name in _SWITCHES and value not in _SWITCHES[name]:
                raise UserError(f"{name} = {value:g} is not implemented; use {_SWITCHES[name]}")
            if name in _POSITIVE.split() and value <= 0:
                raise UserError(f"the parameter {name} should be above 0, not {value:g}")
            if name not in _MAY_BE_NEGATIVE.split() and value < 0:
                raise UserError(f"the parameter {name} should be 0 or more, not {value:g}")
            if name in _FRACTIONS.split() and value > 1:
                raise UserError(f"the parameter {name} is a fraction, so cannot be {value:g}")

    def _check_relations(self) -> None:
        number = self.number
        stages = np.concatenate([self.points(name)[0] for name in ("FLTB", "FSTB", "FOTB")])
        shoot = sum(self.interpolate(name, stages) for name in ("FLTB", "FSTB", "FOTB"))
        rules = {
            "SMW < SMFCF < SM0": number("SMW") < number("SMFCF") < number("SM0"),
            "DVSI < 1 < DVSEND": number("DVSI") < 1 < number("DVSEND"),
            "RDI <= RDMSOL and 10 < RDMSOL": number("RDI") <= number("RDMSOL") > 10,
            "TBASE < 35": number("TBASE") < 35,
            "KDIFTB above 0": self.points("KDIFTB")[1].min() > 0,
            "FLTB + FSTB + FOTB = 1 at every stage": np.abs(shoot - 1).max() < 1e-4,
            "DLO other than DLC": number("IDSL") == 0 or number("DLO") != number("DLC"),
            "VERNBASE < VERNSAT": number("IDSL") < 2 or number("VERNBASE") < number("VERNSAT"),
        }
        for rule, holds in rules.items():
            if not holds:
                raise UserError(f"the model's parameters need {rule}")


def _trim_table(name: str, table: tuple[float, ...]) -> tuple[float, ...]:
    """Drop the pairs of zeros that pad tables in older files."""
    while len(table) > 4 and table[-2:] == (0, 0) and table[-4] >= 0:
        table = table[:-2]
    paired = len(table) % 2 == 0 and 4 <= len(table) <= 2 * MAX_TABLE_POINTS
    if not paired or (np.diff(table[::2]) <= 0).any():
        raise UserError(f"the table {name} needs 2 to {MAX_TABLE_POINTS} x, y pairs with x rising")
    return table
