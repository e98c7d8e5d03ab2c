import re
from base64 import b64decode
from xml.etree import ElementTree

import numpy as np
import pytest

from cropsteer.cli.main import main
from cropsteer.variables import ACTIONS, OBSERVATIONS
from cropsteer_evaluator.report.season import Season
from cropsteer_simulator.action_files import write_actions
from cropsteer_simulator.seasons import replay
from cropsteer_simulator.task import load_task
from tests.evaluator.policies import FAIR, GOOD, feeding
from tests.support import cropsteer, cropsteer_json

DAILY = np.tile(ACTIONS.scale([2e7, 8, 22, 10, 0.5, 0.2, 0.2, 0.2, 2, 1, 20, 5, 30]), (365, 1))


def test_the_report_is_one_file_that_compares_what_can_be_compared(registry, tmp_path):
    for bundle in (feeding(FAIR), feeding(GOOD), feeding(20, spread=0, scenario="field")):
        registry.publish("wheat", bundle)
    flags = ("--episodes", 24, "--no-baselines", "--registry", registry.location)
    cropsteer("report", "wheat@1", "wheat@2", "wheat@3", *flags, cwd=tmp_path)
    page = (tmp_path / "report.html").read_text()
    best = cropsteer_json("evaluate", "wheat@2", *flags)["max_profit"]
    assert f'<th scope="row">profit</th><td></td><td>{best:,.2f}</td>' in page
    for words in (
        "more than wheat@1",
        "cannot be compared with wheat@1",
        "all alike",
        "worst year",
    ):
        assert words in page
    assert re.findall(r'alt="(\w+) by day"', page) == [*OBSERVATIONS.names, *ACTIONS.names]
    assert not re.search(r"<script|href=|url\(", page)
    for source in re.findall(r'src="(.*?)"', page):
        svg = ElementTree.fromstring(b64decode(source.removeprefix("data:image/svg+xml;base64,")))
        assert svg.findall(".//{*}path")


def test_a_seasons_account_adds_up_and_given_weather_is_the_records():
    task = load_task("field")
    season = Season(task, 1980, replay(task, 1980, DAILY))
    *items, (_, _, profit) = season.account
    assert sum(money for *_, money in items) == pytest.approx(profit)
    assert season.applied == {"IRRIGATE": 30, "N": 220, "P": 50, "K": 300}
    assert season.daily(ACTIONS["N"])[:12].tolist() == [20] * 11 + [0]
    assert np.array_equal(season.daily(ACTIONS["IRRAD"]), task.year(1980).weather[1:, 0])


def test_replay_agrees_on_both_engines_and_draws(tmp_path):
    write_actions(actions := tmp_path / "actions.csv", DAILY)
    fast = cropsteer_json("replay", actions, "--year", 1988, "--plot", tmp_path / "season.png")
    pcse = cropsteer_json("replay", actions, "--year", 1988, "--engine", "pcse")
    assert fast["days"] == pcse["days"] == load_task("chamber").season_days(1988)
    assert fast["profit"] == pytest.approx(pcse["profit"], abs=0.05)
    assert fast["costs"]["nitrogen fertiliser"] == pytest.approx(fast["days"] * 20 * 0.25)
    assert (tmp_path / "season.png").read_bytes().startswith(b"\x89PNG")


def test_replay_gives_the_studys_profit(shared):
    folder = shared / "pcse-v0"
    task = ("--scenario", "pcse-v0", "--weather", folder / "weather-35n-128e.csv")
    assert "2,802.47" in cropsteer("replay", folder / "traces/study-best.csv", *task).stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("replay short.csv", "but the actions cover 9"),
        ("replay year.csv --year 1900", "outside the weather record"),
        ("replay year.csv --plot season.doc", "ends in .png"),
        ("report", "name 1 to 8 policies"),
        ("report wheat --output no/report.html", "there is no folder no"),
    ],
)
def test_a_mistake_is_named(tmp_path, monkeypatch, line, message):
    monkeypatch.chdir(tmp_path)
    write_actions(tmp_path / "short.csv", DAILY[:9])
    write_actions(tmp_path / "year.csv", DAILY)
    with pytest.raises(SystemExit, match=message):
        main(line.split())
