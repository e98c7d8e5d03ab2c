import json
import shutil
from pathlib import Path

import pytest

from cropsteer.cli.main import main
from cropsteer.registry import Registry
from tests.support import linear_bundle


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "registry")
    monkeypatch.chdir(tmp_path)

    def run(line):
        main(line.split())
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in line else printed

    return run


def test_list_and_show_say_why_a_version_is_not_served(run):
    listing = run("list wheat")
    assert "less than version" in listing
    assert "champion 1, canary 3 for 10% of the fields" in listing
    assert [one["state"] for one in run("list --json")["versions"]][1:3] == [
        "rolled back",
        "refused",
    ]
    assert "95% interval" in run("show wheat")
    shown = run("show wheat@3 --json")
    assert shown["max_profit"] == max(shown["evaluation"]["profits"])
    assert "ONNX Runtime" in run("show wheat@4")


def test_a_long_list_keeps_the_served_versions(run):
    for _ in range(12):
        Registry("registry").publish("wheat", linear_bundle(0))
    assert [one["version"] for one in run("list --json")["versions"]] == [1, 3, *range(7, 17)]
    assert len(run("list --all --json")["versions"]) == 16


def test_promote_and_rollback(run):
    assert run("promote wheat@canary --reason trial") == "wheat: champion 3\n"
    assert run("promote wheat@2 --canary 0.25 --json")["canary_share"] == 0.25
    assert run("rollback wheat") == "wheat: champion 3\n"
    assert run("rollback wheat --json")["champion"] == 1
    assert run("list wheat --json")["history"][4]["reason"] == "trial"


def test_export_writes_the_served_graph(run):
    run("export wheat --output actor.onnx")
    assert Path("actor.onnx").read_bytes() == Registry("registry").fetch("wheat", 1).graph


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("promote wheat", "say which version, as in wheat@4"),
        ("promote wheat@1", "the champion already"),
        ("promote wheat@4", "ONNX Runtime"),
        ("promote wheat@7", "no version 7"),
        ("promote wheat@2 --canary 10", "between 0 and 1"),
        ("promote wheat@2 --canary nan", "between 0 and 1"),
        ("promote builtin:chamber", "has no aliases"),
        ("rollback wheat@1", "give the plain name"),
        ("rollback barley", "has no policy barley"),
        ("list barley", "has no policy barley"),
        ("export wheat --output no/folder.onnx", "No such file"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(run, line, message):
    with pytest.raises(SystemExit, match=message):
        run(line)
    assert len(Registry("registry").history("wheat")) == 4
