import re
from datetime import date

import pytest

from cropsteer_simulator.task import load_task
from tests.support import cropsteer, cropsteer_json
from tests.weather.samples import made_up_days, table


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_new_scenario_is_the_built_in_field_and_is_never_replaced(tmp_path):
    cropsteer("scenario", "init", "North Farm.toml")
    task = load_task("North Farm.toml")
    assert task.scenario.name == "north-farm"
    assert task.fingerprint == load_task("field").fingerprint

    (tmp_path / "North Farm.toml").write_text("my edits")
    again = cropsteer("scenario", "init", "North Farm.toml", "--parameter-files", check=False)
    assert "exists already" in again.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my edits"]


def test_a_southern_farm_with_its_own_weather_and_soil(tmp_path):
    weather = tmp_path / 'météo "sud".csv'
    days = made_up_days(4 * 365 + 1, date(2000, 1, 1), latitude=-45)
    weather.write_text(table(days).split("\n", 1)[1])
    options = ("--weather", weather.name, "--latitude", -45, "--parameter-files")
    cropsteer("scenario", "init", "plans/farm.toml", *options)
    soil = tmp_path / "plans/farm.soil"
    soil.write_text(re.sub(r"RDMSOL\s*=\s*\S+", "RDMSOL = 80", soil.read_text()))

    seen = cropsteer_json("scenario", "check", "plans/farm.toml")
    assert (seen["latitude"], seen["emergence"]) == (-45, "07-01")
    assert seen["model"]["overrides"]["RDMSOL"] == 80
    # These seasons cross New Year, so the record's last year is no whole season.
    assert seen["season_days"][0] > 184
    assert (seen["train_years"], seen["test_years"]) == ([2001], [2000, 2002])
    assert "left out 2003" in cropsteer("scenario", "check", "plans/farm.toml").stdout


@pytest.mark.parametrize("newline", ["\r", "\r\n"])
def test_line_endings_change_nothing(tmp_path, newline):
    cropsteer("scenario", "init", "--parameter-files")
    clean = load_task("farm.toml").fingerprint
    for file in tmp_path.glob("farm.*"):
        file.write_text(file.read_text("latin-1"), "latin-1", newline=newline)
    assert load_task("farm.toml").fingerprint == clean


def test_every_setting_in_the_comments_works(tmp_path):
    cropsteer("scenario", "init", "field.toml", "--parameter-files")
    file = tmp_path / "field.toml"
    file.write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", file.read_text()))
    scenario = load_task("field.toml").scenario
    assert scenario.action_range("TMAX") == (12, 30)
    assert scenario.prices.largest_paid_yield == 11000


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("grain =", "grian =", "unknown key prices.grian"),
        ("water = 5.0", "water = -5", "prices.water"),
        ('"01-01"', '"02-30"', "season.emergence"),
        ("CO2 = 420", "TSUM = 900", "no model parameter TSUM"),
    ],
)
def test_check_names_a_fault(tmp_path, old, new, message):
    cropsteer("scenario", "init")
    file = tmp_path / "farm.toml"
    file.write_text(file.read_text().replace(old, new))
    result = cropsteer("scenario", "check", file, check=False)
    assert result.returncode == 1
    assert message in result.stderr
