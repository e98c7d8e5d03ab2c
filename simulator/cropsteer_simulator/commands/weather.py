"""`cropsteer weather`: see what a weather file is taken to say, or download one."""

from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
from cyclopts import App

from cropsteer.cli.options import JsonOption
from cropsteer.cli.output import print_json
from cropsteer.errors import UserError
from cropsteer.scenario import WeatherSource
from cropsteer_simulator.weather.files import understand
from cropsteer_simulator.weather.record import COLUMNS

app = App(help="Check or download weather.")

# key: (column of the record, factor, label)
_MEANS = {
    "mean_radiation_mj": ("IRRAD", 1e-6, "radiation {:.2f} MJ/m2"),
    "mean_tmin_c": ("TMIN", 1, "tmin {:.1f} C"),
    "mean_tmax_c": ("TMAX", 1, "tmax {:.1f} C"),
    "mean_rain_mm": ("RAIN", 10, "rain {:.2f} mm"),
    "mean_vapour_pressure_hpa": ("VAP", 1, "vapour pressure {:.1f} hPa"),
    "mean_wind_ms": ("WIND", 1, "wind {:.1f} m/s"),
    "mean_et0_mm": ("ET0", 10, "ET0 {:.2f} mm"),
}


@app.command
def check(
    file: Path,
    /,
    *,
    latitude: float | None = None,
    elevation: float | None = None,
    json: JsonOption = False,
) -> None:
    """Show what was understood of a weather file: its site, days, columns, units and gaps.

    Parameters
    ----------
    file
        NASA POWER, Open-Meteo, PCSE (CSV or Excel), CABO, APSIM, or a table with units.
    latitude
        In degrees north, if the file does not state it.
    elevation
        In metres, if the file does not state it.
    """
    site = {"source": str(file), "latitude": latitude, "elevation": elevation}
    _show(file, WeatherSource.parse(site, "the site"), json)


@app.command
def fetch(
    *,
    latitude: float,
    longitude: float,
    output: Path = Path("weather.csv"),
    first_year: int | None = None,
    last_year: int | None = None,
    json: JsonOption = False,
) -> None:
    """Download a site's daily weather from NASA POWER.

    Parameters
    ----------
    latitude
        In degrees north.
    longitude
        In degrees east.
    output
        A file that does not exist yet.
    first_year
        By default 1984, when the record of radiation begins.
    last_year
        By default this year.
    """
    from cropsteer_simulator.weather import power

    site = {"source": "nasa-power", "latitude": latitude, "longitude": longitude}
    WeatherSource.parse(site, "the site")
    this_year = date.today().year
    first = power.FIRST_YEAR if first_year is None else first_year
    last = this_year if last_year is None else last_year
    if not power.FIRST_YEAR <= first <= last <= this_year:
        raise UserError(
            f"NASA POWER covers {power.FIRST_YEAR} to {this_year}, not {first} to {last}"
        )
    if output.exists():
        raise UserError(f"{output} exists already: give another --output")
    output.parent.mkdir(parents=True, exist_ok=True)
    power.download(latitude, longitude, range(first, last + 1), output)
    _show(output, None, json)


def _show(file: Path, site: WeatherSource | None, json: bool) -> None:
    readings, weather = understand(file, site)
    whole = weather.values[~np.isnan(weather.values).any(axis=1)]
    summary: dict[str, Any] = {
        "layout": readings.layout,
        **{name: readings.site.get(name) for name in ("latitude", "longitude", "elevation")},
        "first_day": weather.first_day,
        "last_day": weather.last_day,
        "days": len(whole),
        "missing_days": len(weather.values) - len(whole),
        **{
            key: round(whole[:, COLUMNS.index(column)].mean() * factor, 6)
            for key, (column, factor, _) in _MEANS.items()
        },
        "columns": readings.origins,
        "notes": weather.notes,
    }
    if json:
        print_json(summary)
        return
    place = (name for name in ("latitude", "longitude", "elevation") if name in readings.site)
    print(f"{file}: {readings.layout}, {', '.join(f'{n} {readings.site[n]:g}' for n in place)}")
    print(f"{len(whole):,} days from {weather.first_day} to {weather.last_day}")
    print("Columns:", *(f"  {name:<17}{how}" for name, how in readings.origins.items()), sep="\n")
    means = (f"  {label.format(summary[key])}" for key, (*_, label) in _MEANS.items())
    print("Daily means:", *means, sep="\n")
    for line in weather.notes:
        print(f"Note: {line}")
