"""Metrics and the decision log."""

import json
import subprocess

import numpy as np
import pytest

from cropsteer.variables import ACTIONS
from tests.server.harness import (
    FIELD,
    NOTHING_YET,
    VECTOR,
    expected,
    refused,
    serving,
    stocked_registry,
)
from tests.support import program


@pytest.fixture
def fresh(tmp_path):
    registry = stocked_registry(tmp_path / "registry")
    with serving("--registry", registry.location, "--decision-log", tmp_path / "log") as server:
        yield server


def test_metrics_count_what_happened_and_take_no_label_from_the_caller(fresh):
    fresh.client.act(FIELD | {"SM": 0.1}, policy="linear", field_id="mischief")
    rows = np.tile(VECTOR, (50, 1))
    rows[:3, 9], rows[3, 9] = 0.1, 35
    fresh.client.act_batch(rows, policy="linear@1")
    with refused("INVALID_ARGUMENT"):
        fresh.client.act({}, policy="linear")
    for policy in ("mischief", "mischief@1", "builtin:mischief"):
        with refused("NOT_FOUND"):
            fresh.client.act(FIELD, policy=policy)
    with refused("UNIMPLEMENTED"):
        fresh.method("mischief", "mischief")(b"")

    assert fresh.metric("calls_total", method="Act", policy="linear", status="OK") == 1
    assert fresh.metric("calls_total", policy="linear", status="INVALID_ARGUMENT") == 1
    assert fresh.metric("calls_total", policy="", status="NOT_FOUND") == 3
    assert fresh.metric("call_seconds_count", method="Act") == 5
    assert fresh.metric("batch_size_sum") == 52
    assert fresh.metric("fields_total", policy="linear", version="1", outcome="answered") == 50
    assert fresh.metric("fields_total", outcome="refused") == 2
    assert fresh.metric("observations_clipped_total", policy="linear", variable="SM") == 4
    assert fresh.metric("observations_clipped_total") == 4
    assert fresh.metric("policy_loaded", policy="trial", version="2", role="canary") == 1
    assert "mischief" not in fresh.get("/metrics")[1]


def test_promtool_accepts_the_metrics(server):
    server.client.act(FIELD | {"SM": 0.1})
    page = server.get("/metrics")[1]
    subprocess.run([program("promtool"), "check", "metrics"], input=page, text=True, check=True)


def test_the_decision_log_has_a_line_for_each_answered_field(fresh, tmp_path):
    log, awkward = tmp_path / "log", 'north\n"40"'
    fresh.client.act(FIELD, policy="linear", field_id=awkward)
    (line,) = map(json.loads, log.read_text().splitlines())
    assert (line["field_id"], line["policy"], line["version"]) == (awkward, "linear", 1)
    assert line["observation"] == FIELD
    assert ACTIONS.scale(list(line["actions"].values())) == pytest.approx(
        expected(VECTOR), abs=1e-6
    )

    log.rename(tmp_path / "rotated")
    rows, totals = [VECTOR, -VECTOR, VECTOR], [[0, 200, 0, 0]] * 3
    fresh.client.act_batch(rows, policy="greedy", applied=totals, field_ids=["a", "b", "c"])
    lines = list(map(json.loads, log.read_text().splitlines()))
    assert [line["field_id"] for line in lines] == ["a", "c"]
    assert (lines[0]["applied"], lines[0]["actions"]["N"]) == (NOTHING_YET | {"N": 200}, 20)
    assert list(lines[0]["actions"]) == list(NOTHING_YET)


def test_a_decision_log_that_cannot_be_written_stops_no_advice(fresh, tmp_path):
    (tmp_path / "log").unlink()
    (tmp_path / "log").mkdir()
    assert fresh.client.act(FIELD, policy="linear")
    assert fresh.logged("cannot write the decision log")
    (tmp_path / "log").rmdir()
    fresh.client.act(FIELD, policy="linear", field_id="later")
    assert json.loads((tmp_path / "log").read_text())["field_id"] == "later"
