import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cropsteer.policy.bundle import Bundle
from cropsteer.registry import Registry
from cropsteer.registry.records import Failure
from cropsteer_evaluator.service import Service
from cropsteer_evaluator.settings import Settings
from cropsteer_simulator.planning import baselines
from tests.evaluator.policies import FAIR, GOOD, POOR, bundle_of, feeding, years
from tests.support import CROPSTEER, builtin_scenario, cropsteer, cropsteer_json, program

QUICK = Settings(episodes=1, workers=1)


def flags(registry):
    quick = ["--episodes", "1", "--workers", "1"]
    return ["evaluate", "--new", "--promote", *quick, "--registry", registry.location]


def champions(registry):
    return [change.champion for change in registry.history("wheat")]


def states(done):
    return [standing.state for standing in done.standings]


def test_a_broken_version_is_recorded_and_the_others_go_on(registry):
    registry.publish("wheat", bundle_of(b"no graph"))
    registry.publish("wheat", feeding(POOR))
    damaged = registry.manifest("wheat", 2).graph_sha256
    Path(registry.location, "files", f"{damaged}.onnx").write_bytes(b"")
    unreadable = {"weather.npz": b"no weather"}
    chamber = {"scenario": builtin_scenario("chamber"), "algorithm": "sac"}
    registry.publish("wheat", Bundle.create(feeding(FAIR).graph, unreadable, **chamber))
    registry.publish("wheat", feeding(FAIR))

    first = cropsteer(*flags(registry), "--json", check=False)
    assert first.returncode == 1
    assert [one["version"] for one in json.loads(first.stdout)["failed"]] == [1, 2, 3]
    assert "is corrupt" in registry.failures("wheat").get(2).error
    assert champions(registry) == [4]

    second = cropsteer_json(*flags(registry))
    assert second["scored"] == second["failed"] == second["decisions"] == []
    assert [one["state"] for one in second["versions"]] == [*["failed"] * 3, "promoted"]

    registry.publish("barley", feeding(POOR))  # The same graph, so this mends the file.
    retried = Service(registry, QUICK, retry_failed=True).run_round()
    assert states(retried) == ["failed", "scored", "failed", "promoted", "scored"]


def test_what_an_older_release_could_not_score_is_tried_again(registry):
    registry.publish("wheat", feeding(FAIR))
    registry.failures("wheat").add(1, Failure(error="Upgrade cropsteer.", release="0.0.1"))
    assert states(Service(registry, QUICK).run_round()) == ["scored"]
    assert champions(registry) == []
    assert states(Service(registry, QUICK, "deterministic").run_round()) == ["promoted"]


def test_a_policy_with_damaged_aliases_does_not_stop_another(registry):
    for name in ("barley", "wheat"):
        registry.publish(name, feeding(FAIR))
    registry.promote("barley", 1)
    next(Path(registry.location).glob("policies/barley/aliases/*")).write_text("{")
    done = Service(registry, QUICK, "deterministic").run_round()
    assert [one["policy"] for one in done.failed] == ["barley"]
    assert champions(registry) == [1]


def test_two_runs_at_once_promote_each_version_once(location):
    registry = Registry(location)
    for nitrogen in (FAIR, GOOD, POOR):
        registry.publish("wheat", feeding(nitrogen))
    runs = [subprocess.Popen([*CROPSTEER, *flags(registry)]) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert champions(registry) == [1, 2]
    decisions = [registry.decisions("wheat").get(version) for version in (1, 2, 3)]
    assert [(one.outcome, one.champion) for one in decisions] == [
        ("promoted", None),
        ("promoted", 1),
        ("refused", 2),
    ]


KILLED_BEFORE = """
import os, sys
from cropsteer.cli.main import main
from cropsteer.registry.storage import Storage

create = Storage.create
Storage.create = lambda self, key, content: (
    os.kill(os.getpid(), 9) if sys.argv[1] in key else create(self, key, content)
)
main(sys.argv[2:])
"""


@pytest.mark.parametrize("step", ["results", "aliases", "decisions"])
def test_the_next_run_finishes_what_a_killed_one_left(registry, step):
    registry.publish("wheat", feeding(FAIR))
    killed = subprocess.run([sys.executable, "-c", KILLED_BEFORE, step, *flags(registry)])
    assert killed.returncode == -signal.SIGKILL
    (standing,) = Service(registry, QUICK, "deterministic").run_round().standings
    assert (standing.state, champions(registry)) == ("promoted", [1])
    assert "more than doing nothing" in standing.reason


def test_a_full_disk_counts_against_no_version(registry):
    registry.publish("barley", feeding(FAIR))
    Service(registry, QUICK).run_round()  # Any compiling is done while there is room.
    registry.publish("wheat", feeding(FAIR))
    little_room = [program("prlimit"), "--fsize=10000"]
    no_bytecode = {"PYTHONDONTWRITEBYTECODE": "1"}
    command = ("evaluate", "--new", "--promote", "--registry", registry.location)
    full = cropsteer(*command, check=False, under=little_room, env=no_bytecode)
    assert (full.returncode, "cannot use the registry" in full.stderr) == (1, True)
    assert registry.failures("wheat").numbers() == registry.results("wheat").numbers() == []
    assert states(Service(registry, QUICK, "deterministic").run_round()) == ["promoted"] * 2


def test_a_version_keeps_its_own_weather(registry, tmp_path):
    registry.publish("wheat", feeding(FAIR))
    settings = Settings(episodes=1, workers=1, weather=tmp_path / "for-others.csv")
    assert states(Service(registry, settings).run_round()) == ["scored"]


def test_an_open_field_is_set_beside_the_baselines_which_are_worked_out_once(registry, monkeypatch):
    def score_next(nitrogen):
        bundle = feeding(nitrogen, scenario="field", season=years(1976, 1980))
        version = registry.publish("wheat", bundle)
        assert not Service(registry, QUICK).run_round().failed
        return registry.evaluation("wheat", version)

    first = score_next(20)
    assert list(first.baselines) == ["no inputs", "tuned rule", "hindsight"]
    for year in (1976, 1980):
        nothing, rule, hindsight = (profits[year] for profits in first.baselines.values())
        assert nothing < rule <= hindsight
    assert first.deterministic.mean_nitrogen == pytest.approx(220)
    monkeypatch.delattr(baselines, "baselines")
    assert score_next(30).baselines == first.baselines
    shown = cropsteer("show", "wheat", "--registry", registry.location).stdout
    rule = first.baselines["tuned rule"]
    assert f"{min(rule, key=rule.get)}  {min(rule.values()):>10,.2f}\nhindsight" in shown


def test_an_empty_registry_reports_the_builtin_policies_that_need_no_download(registry):
    versions = cropsteer_json(*flags(registry))["versions"]
    assert [one["policy"] for one in versions] == ["builtin:chamber", "builtin:field"]
    assert all(one["max_profit"] >= one["mean_profit"] > 0 for one in versions)
    assert not Path(registry.location).exists()
