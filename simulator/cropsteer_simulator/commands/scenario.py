"""`cropsteer scenario`: start a scenario file, or see what one comes to."""

import os
import re
import shlex
from json import dumps
from pathlib import Path
from typing import Any

from cyclopts import App

from cropsteer.cli.options import JsonOption, WeatherOption
from cropsteer.cli.output import print_json
from cropsteer.errors import UserError
from cropsteer.scenario import Scenario, WeatherSource
from cropsteer.variables import ACTIONS
from cropsteer_simulator.parameters import KINDS, pcse_data_folder
from cropsteer_simulator.scenarios import FOLDER, NAMED_WEATHER
from cropsteer_simulator.task import load_task
from cropsteer_simulator.weather.files import read_weather

app = App(help="Write or check a scenario file.")


@app.command
def init(
    file: Path = Path("farm.toml"),
    /,
    *,
    weather: Path | None = None,
    latitude: float | None = None,
    parameter_files: bool = False,
) -> None:
    """Write a commented scenario file for an open field, to edit and then train on.

    Parameters
    ----------
    file
        A file that does not exist yet. Its name becomes that of the policies.
    weather
        The farm's weather file. Without one, the weather is Wageningen's.
    latitude
        In degrees north, if the weather file does not state it.
    parameter_files
        Also write PCSE's demonstration crop, soil and site files beside it, to calibrate.
    """
    name = re.sub(r"[^a-z0-9_-]+", "-", file.stem.lower()).strip("_-")[:63] or "farm"
    settings: dict[str, str | float] = {"name": name}
    if weather is not None:
        settings |= _weather_settings(weather, latitude, file.parent)
    elif latitude is not None:
        raise UserError("--latitude describes a weather file: pass one as --weather")
    contents = {}
    for kind in KINDS if parameter_files else ():
        settings[kind] = f"{name}.{kind}"
        demonstration = pcse_data_folder() / f"wofost_npk.{kind}"
        contents[file.parent / f"{name}.{kind}"] = demonstration.read_bytes()
    contents[file] = _template_with(settings).encode()

    for path in filter(Path.exists, contents):
        raise UserError(f"{path} exists already: give the scenario another file name")
    file.parent.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        path.write_bytes(content)
    print(f"Wrote {', '.join(map(str, contents))}. Set the farm's season, prices and limits, then:")
    print(f"  cropsteer train --scenario {shlex.quote(str(file))}")


@app.command
def check(scenario: str, /, *, weather: WeatherOption = None, json: JsonOption = False) -> None:
    """Read a scenario with its weather and parameters, and show the seasons that it gives.

    Parameters
    ----------
    scenario
        A scenario file, or chamber, pcse-v0 or field.
    """
    task = load_task(scenario, weather)
    lengths = [task.season_days(year) for year in task.train_years + task.test_years]
    summary: dict[str, Any] = {
        **task.scenario.model_dump(mode="json", exclude={"season"}),
        "latitude": task.weather.latitude,
        "emergence": task.scenario.season.emergence,
        "train_years": task.train_years,
        "test_years": task.test_years,
        "season_days": [min(lengths), max(lengths)],
        "notes": task.notes,
    }
    if json:
        print_json(summary)
        return
    print(f"{task.scenario.name}: weather {task.scenario.weather.source}", end=", ")
    print(f"latitude {task.weather.latitude:g}")
    print(f"Seasons: from {summary['emergence']}, {min(lengths)} to {max(lengths)} days")
    print("Training years:", *task.train_years)
    print("Test years:", *task.test_years)
    print("Actions:", *(_describe(task.scenario, name) for name in task.scenario.actions), sep="\n")
    for line in task.notes:
        print(f"Note: {line}")


def _weather_settings(file: Path, latitude: float | None, folder: Path) -> dict[str, str | float]:
    source = Path(os.path.relpath(file.resolve(), folder.resolve())).as_posix()
    site = WeatherSource.parse({"source": source, "latitude": latitude}, "the site")
    settings: dict[str, str | float] = {"source": "./" * (source in NAMED_WEATHER) + source}
    if read_weather(file, site).latitude < 0:
        settings["emergence"] = "07-01"  # The same point of the year, south of the equator.
    return settings if latitude is None else settings | {"latitude": latitude}


def _template_with(settings: dict[str, str | float]) -> str:
    """The built-in field's file, with these keys set, and no longer commented out."""

    def setting(line: re.Match[str]) -> str:
        # JSON writes strings and numbers as TOML does.
        return f"{line[1]} = {dumps(settings[line[1]], ensure_ascii=False)}"

    template = (FOLDER / "field.toml").read_text(encoding="utf-8")
    return re.sub(rf"(?m)^(?:# )?({'|'.join(settings)}) = .*", setting, template)


def _describe(scenario: Scenario, action: str) -> str:
    low, high = scenario.action_range(action)
    cap = scenario.actions[action].season_cap
    limit = "" if cap is None else f", at most {cap:g} a season"
    return f"  {action:<9}{low:g} to {high:g} {ACTIONS[action].unit}{limit}"
