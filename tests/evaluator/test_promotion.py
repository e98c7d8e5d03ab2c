import numpy as np
import pytest

from cropsteer.scenario import ModelFiles
from cropsteer_evaluator.evaluation import Evaluator
from cropsteer_evaluator.promotion import Judge
from cropsteer_evaluator.settings import Settings
from tests.evaluator.policies import FAIR, GOOD, POOR, SPREAD, WASTEFUL, bundle_of, feeding, years
from tests.support import builtin_scenario, linear_graph


@pytest.fixture
def challenge(registry):
    def challenge(bundle, mode="deterministic"):
        judge = Judge(registry, Evaluator(Settings(episodes=48)), mode)
        version = registry.publish("wheat", bundle)
        decision = judge.decide("wheat", version)
        assert decision == registry.decisions("wheat").get(version)
        assert (registry.aliases("wheat").champion == version) == (decision.outcome == "promoted")
        return f"{decision.outcome}: {decision.reason}"

    return challenge


def test_only_a_sure_gain_is_promoted(challenge):
    assert "less than doing nothing" in challenge(feeding(WASTEFUL))
    assert "no sure gain" in challenge(bundle_of(linear_graph(-1)))
    assert challenge(feeding(FAIR)).startswith("promoted")
    assert "no sure gain" in challenge(feeding(FAIR))
    assert "less than version 3" in challenge(feeding(POOR))
    assert challenge(feeding(GOOD)).startswith("promoted")


def test_a_higher_mean_that_the_interval_does_not_support_is_refused(registry, challenge):
    registry.promote("wheat", registry.publish("wheat", feeding(FAIR, season=years(1976, 1996))))
    verdict = challenge(feeding(GOOD, season=years(1976, 1996)))
    assert verdict.startswith("refused")
    assert "more than version 1" in verdict


def test_the_mode_that_is_served_decides(challenge):
    challenge(feeding(FAIR))
    wild = feeding(GOOD, spread=np.maximum(SPREAD, 0.5))
    assert challenge(wild, "noisy").startswith("refused")
    assert challenge(wild).startswith("promoted")


@pytest.mark.parametrize(
    "change",
    [
        {"prices": builtin_scenario("chamber").prices.model_copy(update={"grain": 1.0})},
        {"season": years(1978, 1980, 1982)},
        {"model": ModelFiles(overrides={"CO2": 800})},
        {"scenario": "field"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_different_tasks_are_never_compared(challenge, change):
    challenge(feeding(FAIR))
    assert "refused: cannot be compared with version 1" in challenge(feeding(GOOD, **change))


def test_a_rolled_back_graph_does_not_return(registry, challenge):
    challenge(feeding(FAIR))
    registry.promote("wheat", registry.publish("wheat", feeding(GOOD)))
    registry.rollback("wheat")
    judge = Judge(registry, Evaluator(Settings()), "deterministic")
    assert judge.decide("wheat", 2).outcome == "refused"
    assert challenge(feeding(GOOD)) == "refused: its graph was rolled back, as version 2"


def test_a_canary_is_left_to_its_trial(registry, challenge):
    challenge(feeding(FAIR))
    registry.promote("wheat", registry.publish("wheat", feeding(GOOD)), canary_share=0.1)
    assert Judge(registry, Evaluator(Settings()), "deterministic").decide("wheat", 2) is None
    assert registry.aliases("wheat").champion == 1


def test_a_champion_that_changes_meanwhile_is_the_one_to_beat(registry, challenge, monkeypatch):
    challenge(feeding(POOR))
    best, write = registry.publish("wheat", feeding(GOOD)), registry.change_aliases

    def overtaken(name, change):
        monkeypatch.undo()
        registry.promote(name, best)
        return write(name, change)

    monkeypatch.setattr(registry, "change_aliases", overtaken)
    assert "less than version 2" in challenge(feeding(FAIR))
