"""The weather that a scenario can ask for by name."""

from dataclasses import replace
from datetime import date

from cropsteer.errors import UserError
from cropsteer.scenario import WeatherSource
from cropsteer_simulator.parameters import pcse_data_folder
from cropsteer_simulator.weather.cabo import read_cabo, yearly_files
from cropsteer_simulator.weather.completion import complete
from cropsteer_simulator.weather.files import read_weather
from cropsteer_simulator.weather.record import Weather


def load_weather(source: WeatherSource, years: tuple[int, ...] | None) -> Weather:
    """A record that covers the seasons of `years`, or all that the source has."""
    return _wageningen() if source.source == "wageningen" else _nasa_power(source, years)


def _wageningen() -> Weather:
    files = yearly_files(pcse_data_folder() / "NL1")
    readings = read_cabo([file.read_text(encoding="latin-1") for file in files])
    assert readings is not None
    # Its few gaps are nothing that a user could mend, and a season that one spoils is named.
    return replace(complete(readings), notes=())


def _nasa_power(source: WeatherSource, years: tuple[int, ...] | None) -> Weather:
    from platformdirs import user_cache_path

    from cropsteer_simulator.weather import power

    latitude, longitude = source.latitude, source.longitude
    if latitude is None or longitude is None:
        raise UserError('weather.source "nasa-power" needs weather.latitude and weather.longitude')
    # Only finished years are kept for good. A season may end in the year after it began.
    span = range(power.FIRST_YEAR, date.today().year)
    if years:
        span = range(max(span.start, min(years)), min(span.stop, max(years) + 2))
    if not span:
        raise UserError(f"NASA POWER has whole years from {power.FIRST_YEAR} to last year only")
    name = f"nasa-power_{latitude}_{longitude}_{span[0]}-{span[-1]}.csv"
    path = user_cache_path("cropsteer") / name
    if not path.exists():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            power.download(latitude, longitude, span, path)
        except (UserError, OSError) as error:
            raise UserError(
                f"{error}. Pass a weather file for the site as --weather FILE"
            ) from None
    return read_weather(path)
