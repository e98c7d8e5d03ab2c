import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from cropsteer.errors import UserError
from cropsteer.scenario import Scenario
from cropsteer.variables import ACTIONS
from cropsteer_simulator.planning.evolution import evolve
from cropsteer_simulator.planning.levers import Levers
from cropsteer_simulator.task import Task, load_task
from tests.support import cropsteer, cropsteer_json

CHAMBER = load_task("chamber")


def set_points(task, seed, rows=200):
    levers, random = Levers(task), np.random.default_rng(seed)
    chosen = random.uniform(-1.5, 1.5, (rows, len(levers))).clip(-1, 1)
    seen, applied = random.uniform(-1, 1, (rows, 11)), random.uniform(0, 30, (rows, 4))
    physical = ACTIONS.unscale(levers.actions(chosen, seen, applied))
    return dict(zip(ACTIONS.names, physical.T, strict=True)), task.scenario.observations.unscale(
        seen
    )


def test_a_chamber_gets_plain_values_and_no_idle_rain():
    actions, seen = set_points(CHAMBER, 0)
    assert (actions["TMIN"] <= actions["TMAX"]).all()
    for name, plain in {"VAP": 10, "WIND": 2, "E0": 0.2, "IRRIGATE": 0}.items():
        assert actions[name] == pytest.approx(plain, abs=1e-4)
    room = (0.46 - seen[:, 9]).clip(0) * seen[:, 8]
    assert (actions["RAIN"] <= np.minimum(room, 2) + 1e-5).all()
    assert actions["RAIN"].max() > 1


@st.composite
def equipment(draw):
    controls = {}
    for name in draw(st.sets(st.sampled_from(ACTIONS.names), min_size=1)) | {"TMIN", "TMAX"}:
        ends = st.floats(ACTIONS[name].low, ACTIONS[name].high)
        low, high = sorted([draw(ends), draw(ends)])
        controls[name] = {"min": low, "max": high}
    return controls


@given(equipment(), st.integers(0, 99))
def test_any_equipment_gets_set_points_that_it_can_reach(controls, seed):
    try:
        scenario = Scenario.parse(CHAMBER.scenario.model_dump() | {"actions": controls}, "test")
    except UserError:
        assume(False)
    task = Task.__new__(Task)
    task.scenario, task.parameters = scenario, CHAMBER.parameters
    actions, _ = set_points(task, seed)
    assert (actions["TMIN"] <= actions["TMAX"] + 1e-4).all()
    for name, control in controls.items():
        assert (actions[name] <= control["max"] + 1e-6 * ACTIONS[name].high).all()


def test_evolution_finds_each_peak_and_never_loses_ground():
    peaks = np.float32([[[1, -2, 3]], [[0, 0, 0]]])

    def closeness(candidates, _blur):
        return -np.square(candidates - peaks[:, None]).sum(axis=(2, 3))

    found, _ = evolve(closeness, np.zeros_like(peaks), 0.5, 16, 200, seed=0, bound=4)
    np.testing.assert_allclose(found[0], peaks[0], atol=0.01)
    assert (found[1] == 0).all()


@pytest.mark.parametrize(("scenario", "at_least"), [("chamber", 2850), ("field", 1800)])
def test_a_plan_earns_the_same_on_real_pcse(tmp_path, scenario, at_least):
    file, options = tmp_path / "plan.csv", ["--scenario", scenario, "--year", 1980]
    planned = cropsteer_json("plan", *options, "--generations", 60, "--output", file)
    replayed = cropsteer_json("replay", file, *options, "--engine", "pcse")
    assert replayed["profit"] == pytest.approx(planned["mean_profit"], abs=0.05)
    assert replayed["profit"] > at_least


def test_one_file_cannot_hold_many_plans(tmp_path):
    result = cropsteer("plan", "--output", tmp_path / "plan.csv", check=False)
    assert result.returncode == 1
    assert "--year" in result.stderr
