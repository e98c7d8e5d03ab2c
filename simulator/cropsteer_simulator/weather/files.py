"""Reads a weather file in any layout that we know."""

from pathlib import Path

from cropsteer.errors import UserError
from cropsteer.scenario import WeatherSource
from cropsteer.tables import naming, read_text
from cropsteer_simulator.weather.cabo import read_cabo, yearly_files
from cropsteer_simulator.weather.columns import read_columns
from cropsteer_simulator.weather.completion import complete
from cropsteer_simulator.weather.readings import MAX_YEARS, TOO_LONG, Readings
from cropsteer_simulator.weather.record import Weather


def read_weather(path: Path, site: WeatherSource | None = None) -> Weather:
    """The file's weather. `site` supplies a latitude or an elevation that the file lacks."""
    return understand(path, site)[1]


def understand(path: Path, site: WeatherSource | None = None) -> tuple[Readings, Weather]:
    """What the file states, and the complete record that is made of it."""
    with naming(path):
        readings = _read(path)
        given = site.model_dump(exclude={"source"}, exclude_none=True) if site else {}
        if "latitude" not in readings.site:
            readings.site = given | readings.site
            if "latitude" in given:
                readings.notes.append(f"the file states no latitude: {given['latitude']:g} is used")
        elif abs(given.get("latitude", readings.site["latitude"]) - readings.site["latitude"]) < 1:
            readings.site = given | readings.site
        else:
            readings.notes.append(
                f"the file's own latitude, {readings.site['latitude']:g}, is used"
            )
        return readings, complete(readings)


def _read(path: Path) -> Readings:
    if not path.exists() and (years := yearly_files(path)):
        if len(years) > MAX_YEARS:
            raise UserError(TOO_LONG)
        readings = read_cabo([read_text(file) for file in years])
    elif not (readings := read_columns(path)) and (readings := read_cabo([read_text(path)])):
        station = path.with_suffix("")
        if len(years := yearly_files(station)) > 1:
            readings.notes.append(f"this is one year: give {station} to read all {len(years)}")
    if readings is None:
        raise UserError(
            "found no header of daily weather, such as "
            "'date, radiation (MJ/m2), tmin (C), tmax (C), rain (mm)'"
        )
    return readings
