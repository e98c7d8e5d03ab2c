"""What the lines above a table's header say: whose layout it is, the site and the units."""

import re
from itertools import pairwise
from typing import NamedTuple

from cropsteer.tables import Table
from cropsteer_simulator.weather.quantities import squeezed

_NUMBER = r"[-+]?\d+(?:[.,]\d+)?"
# Whole degrees with minutes after them must not pass for a decimal number.
_VALUE = rf"(?>({_NUMBER}))(?![ °:]+\d)[ °]*(?:(s|south|w|west|ft|feet)\b)?"
_SIGNS_AND_UNITS = {"s": -1, "south": -1, "w": -1, "west": -1, "ft": 0.3048, "feet": 0.3048}
SITE_NAMES = {
    "latitude": "lat|latitude",
    "longitude": "lon|long|longitude",
    "elevation": "elev|elevation|altitude|region",  # NASA POWER: "... lat/lon region = 43 meters"
    "angstrom_a": "angstroma",
    "angstrom_b": "angstromb",
}


class Layout(NamedTuple):
    name: str
    #: The units that the layout's definition fixes, or that the file lists, by squeezed name.
    units: dict[str, str]
    site: dict[str, float]
    missing_mark: float | None = None
    #: Whether the radiation column holds hours of sunshine.
    has_sunshine: bool = False


def recognise(table: Table) -> Layout:
    rows = [[cell[:300] for cell in row] for row in table.above_header if any(row)]
    lines = [table.separator.join(row).strip(table.separator) for row in rows]
    # A row of names with a row of values under it reads as "name = value".
    for names, values in pairwise(rows):
        if any(re.fullmatch(SITE_NAMES["latitude"], name.lower()) for name in names):
            lines += [f"{name} = {value}" for name, value in zip(names, values, strict=False)]
    text = "\n".join(lines).lower()
    site = {
        fact: value
        for fact, names in SITE_NAMES.items()
        if (value := _stated(names, text)) is not None
    }
    if "-begin header-" in text:
        listed = re.findall(r"(?m)^(\w+) .*\(([^()\n]*)\)\W*$", text)
        return Layout("NASA POWER", {squeezed(name): unit for name, unit in listed}, site)
    if "angstrom_a" in site:
        units = {"irrad": "kJ/m2", "tmin": "C", "tmax": "C", "temp": "C", "vap": "kPa"}
        units |= {"wind": "m/s", "rain": "mm"}
        has_sunshine = re.search(r"hassunshine\W*(?:true|1)", text) is not None
        return Layout("PCSE", units, site, _stated("missing values", text), has_sunshine)
    if "[weather.met.weather]" in text:
        units = {"radn": "MJ/m2", "mint": "C", "maxt": "C", "rain": "mm", "vp": "hPa"}
        return Layout("APSIM", units | {"wind": "m/s", "rh": "%"}, site)
    return Layout("Open-Meteo" if "utc_offset_seconds" in text else "table", {}, site)


def _stated(names: str, text: str) -> float | None:
    found = re.search(rf"\b(?:{names})\b *(?:\((?:m|deg\w*|°)\))?[ \t\v=:,;|]*{_VALUE}", text)
    return found and float(found[1].replace(",", ".")) * _SIGNS_AND_UNITS.get(found[2], 1)
