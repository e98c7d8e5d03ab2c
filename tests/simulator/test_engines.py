"""The two engines against the recorded seasons, and against each other."""

import dataclasses
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cropsteer.scenario import Calendar, ModelFiles
from cropsteer.variables import ACTIONS
from cropsteer_simulator.seasons import Seasons, play, replay
from cropsteer_simulator.task import Task, load_task

TRACES = ["all-high", "all-low", "drought", "study-best", "uniform"]
# Light, warm and wet enough to grow a crop, with doses that matter.
GROWING_LOW = ACTIONS.scale([2e6, -2, 10, 5, 0, 0, 0, 0.05, 0, 0, 0, 0, 0])
GROWING_HIGH = ACTIONS.scale([3e7, 12, 45, 20, 0.8, 0.6, 0.5, 0.8, 9, 0.2, 4, 1, 5])

CHANGES = {
    "TSUM1": st.floats(600, 1200),
    "TDWI": st.floats(50, 300),
    "SPAN": st.floats(15, 45),
    "TBASE": st.floats(-2, 5),
    "RGRLAI": st.floats(0.005, 0.03),
    "SPA": st.floats(0, 0.0003),
    "SSATB": st.just((0.0, 0.0004, 2.0, 0.0001)),
    "KDIFTB": st.just((0.0, 0.4, 2.0, 0.8)),
    "EFFTB": st.just((0.0, 0.5, 40.0, 0.3)),
    "CO2": st.floats(300, 1200),
    "DEPNR": st.floats(1, 5),
    "CFET": st.floats(0.7, 1.3),
    "IOX": st.just(1),
    "IFUNRN": st.just(1),
    "NOTINF": st.floats(0, 0.5),
    "SSMAX": st.floats(0, 5),
    "SSI": st.floats(0, 2),
    "WAV": st.floats(2, 50),
    "SMLIM": st.floats(0.3, 0.5),
    "SMW": st.floats(0.1, 0.3),
    "RDI": st.floats(10, 20),
    "RDMCR": st.floats(40, 150),
    "RDMSOL": st.floats(50, 150),
    "NFIX_FR": st.floats(0, 0.6),
    "PMAXRT_FR": st.floats(0.3, 0.7),
    "KCRIT_FR": st.floats(0.6, 1),
    "TCPT": st.floats(5, 15),
    "NSOILBASE": st.floats(0, 80),
    "DVSI": st.floats(0, 0.3),
}
WINTER_WHEAT = {
    "IDSL": 2,
    "DLO": 16.3,
    "DLC": 8.0,
    "TSUM1": 700,
    "VERNSAT": 40,
    "VERNBASE": 8,
    "VERNDVS": 0.3,
    "VERNRTB": (-8, 0, -4, 0, 3, 1, 10, 1, 17, 0, 20, 0),
}


@pytest.fixture(scope="module")
def chamber():
    return load_task("chamber")


def random_actions(style, seed, days=365):
    random = np.random.default_rng(seed)
    shape = (days, len(ACTIONS))
    if style == "uniform":
        return random.uniform(-1.2, 1.2, shape).astype(np.float32)
    if style == "extreme":
        return random.choice(np.float32([-1, 1]), shape)
    actions = random.uniform(GROWING_LOW, GROWING_HIGH, shape).astype(np.float32)
    if style == "spells":  # Droughts, floods and famines that last for weeks.
        for slot in range(len(ACTIONS)):
            start = random.integers(180)
            actions[start : start + 30, slot] = random.choice([-1, -0.8])
    return actions


def assert_engines_agree(task, year, actions):
    fast, reference = (replay(task, year, actions, engine) for engine in ("fast", "pcse"))
    np.testing.assert_allclose(fast.states, reference.states, rtol=1e-6, atol=1e-6)
    np.testing.assert_allclose(fast.rewards, reference.rewards, atol=1e-3)
    assert len(reference.rewards) == task.season_days(year)
    return fast


@pytest.mark.parametrize("engine", ["fast", "pcse"])
@pytest.mark.parametrize("name", TRACES)
def test_recorded_seasons_are_reproduced(shared, name, engine):
    task = load_task("pcse-v0", shared / "pcse-v0/weather-35n-128e.csv")
    recorded = np.loadtxt(shared / f"pcse-v0/traces/{name}.csv", delimiter=",", skiprows=1)
    trace = replay(task, 1988, recorded[:, :13], engine)
    np.testing.assert_allclose(trace.observations, recorded[:, 13:24], rtol=0, atol=1e-5)
    assert trace.profit == pytest.approx(recorded[:, 24].sum(), abs=0.05)
    assert name != "study-best" or round(trace.profit, 2) == 2802.47


@settings(max_examples=25)
@given(
    scenario=st.sampled_from(["chamber", "chamber", "field"]),
    style=st.sampled_from(["growing", "spells", "uniform", "extreme"]),
    seed=st.integers(0, 2**32),
    year=st.integers(1976, 1989),
    latitude=st.floats(-85, 85),
    emergence=st.sampled_from(["01-01", "03-20", "10-25"]),
    changes=st.fixed_dictionaries({}, optional=CHANGES),
)
@example("chamber", "growing", 1, 1980, 52.0, "10-25", WINTER_WHEAT)
@example("chamber", "growing", 2, 1981, 80.0, "01-01", {})  # polar night and midnight sun
@example("chamber", "spells", 3, 1982, 52.0, "01-01", {"SSMAX": 4, "IOX": 1, "IFUNRN": 1})
@example("chamber", "growing", 4, 1983, 52.0, "01-01", {"TSUM1": 9000})  # never matures
def test_engines_agree(scenario, style, seed, year, latitude, emergence, changes):
    base = load_task(scenario)
    changed = {"model": ModelFiles(overrides=changes), "season": Calendar(emergence=emergence)}
    task = Task(
        base.scenario.model_copy(update=changed),
        dataclasses.replace(base.weather, latitude=latitude),
    )
    assert_engines_agree(task, year, random_actions(style, seed))


def test_engines_agree_on_a_crop_that_yields(chamber):
    trace = assert_engines_agree(chamber, 1991, random_actions("growing", 0))
    assert trace.crop_yield > 5000


@pytest.mark.parametrize(
    "file", ["power_ag_cambridge_1984_2007.csv", "power_re_crete_1984_2020.csv"]
)
def test_engines_agree_on_open_fields_elsewhere(shared, file):
    task = load_task("field", shared / "weather" / file)
    actions = random_actions("growing", 0)
    actions[::20, 9:] = ACTIONS.scale(np.r_[np.zeros(9), 3, 40, 10, 50])[9:]
    assert assert_engines_agree(task, task.test_years[3], actions).crop_yield > 1000


@pytest.mark.parametrize("threads", [1, 3])
def test_a_season_does_not_depend_on_its_batch(chamber, threads):
    years = [1977] * 40 + [1990] * 3 + [1977, 1996]
    actions = np.stack([random_actions("spells", seed) for seed in range(len(years))], axis=1)
    batch = Seasons(chamber, years, threads=threads)
    for _ in range(2):  # A reset leaves nothing behind.
        profits = play(batch, lambda seasons: actions[seasons.day])
        for index in (0, 31, 39, 41, 43, 44):
            assert profits[index] == replay(chamber, years[index], actions[:, index]).profit
    assert list(batch.lengths) == [chamber.season_days(year) for year in years]


def test_pcse_leaves_no_trace_and_its_memory_stays_flat(tmp_path):
    script = """
import gc, logging, sys
import numpy as np
from cropsteer_simulator.seasons import Seasons
from cropsteer_simulator.task import load_task
logger = logging.getLogger("mine")
seasons, random = Seasons(load_task("chamber"), [1977], "pcse"), np.random.default_rng(0)
def objects_after(episodes):
    for _ in range(episodes):
        seasons.reset()
        for _ in range(20):
            seasons.step(random.uniform(-1, 1, (1, 13)))
    gc.collect(); gc.collect()
    return sys.getallocatedblocks()
before = objects_after(5)
assert objects_after(20) - before < 2000
assert not logger.disabled and not logging.root.handlers
"""
    home = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "USER": "farmer"}
    run = subprocess.run([sys.executable, "-c", script], env=home, capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
    assert not list(tmp_path.iterdir())
