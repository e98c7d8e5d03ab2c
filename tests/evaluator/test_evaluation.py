import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from cropsteer.cli.main import main
from cropsteer.cli.scores import describe
from cropsteer.errors import UserError
from cropsteer.policy.runtime import Policy
from cropsteer_evaluator import pcse_check
from cropsteer_evaluator.episodes import Episodes
from cropsteer_evaluator.evaluation import Evaluator
from cropsteer_evaluator.settings import Settings
from cropsteer_simulator.task import task_of
from tests.evaluator.policies import FAIR, GOOD, bundle_of, feeding, years
from tests.support import cropsteer, cropsteer_json


def evaluate(bundle, **settings):
    return Evaluator(Settings(**settings)).evaluate(bundle, task_of(bundle))


def rewired(bundle, *nodes, **constants):
    """`bundle` with `nodes` between its observation and what its linear map sees."""
    model = onnx.load_from_string(bundle.graph)
    model.graph.node[0].input[0] = "seen"
    for node in reversed(nodes):
        model.graph.node.insert(0, node)
    for name, value in constants.items():
        model.graph.initializer.append(numpy_helper.from_array(np.float32(value), name))
    return bundle_of(model.SerializeToString())


@pytest.fixture(scope="module")
def network():
    """A policy with hidden layers, whose doses follow its observations."""
    random = np.random.default_rng(0)
    return rewired(
        feeding(GOOD, weights=random.normal(0, 0.003, (11, 13))),
        helper.make_node("MatMul", ["observation", "first"], ["sums"]),
        helper.make_node("Tanh", ["sums"], ["hidden"]),
        helper.make_node("MatMul", ["hidden", "second"], ["seen"]),
        first=random.normal(0, 1, (11, 256)),
        second=random.normal(0, 0.06, (256, 11)),
    )


def test_the_seed_alone_fixes_each_episode(network):
    task = task_of(network)

    def profits(count, seed, workers):
        episodes = Episodes(task, np.arange(count), seed)
        return Evaluator(Settings(workers=workers)).play(episodes, network.graph)["profit"]

    reference = profits(600, 1, workers=1)
    assert np.array_equal(profits(600, 1, workers=3), reference)
    assert profits(37, 1, workers=1) == pytest.approx(reference[:37], abs=0.005)
    alone = Episodes(task, np.array([599]), 1).play(Policy(network.graph))
    assert alone["profit"] == pytest.approx(reference[599:], abs=0.005)
    assert len(set(reference)) == 600
    assert not set(profits(37, 2, workers=1)) & set(reference)


def test_the_command_reports_on_the_test_years_and_checks_three_episodes(registry, network):
    registry.publish("wheat", network)
    flags = ("--registry", registry.location, "--workers", 2, "--seed", 3)
    result, profits = cropsteer_json("evaluate", "wheat", *flags), evaluate(network, seed=3).profits
    assert (result["episodes"], result["max_profit"]) == (1000, max(profits))
    assert result["mean_profit"] == pytest.approx(np.mean(profits))
    assert list(map(int, result["profit_by_year"])) == list(range(1976, 1999, 2))
    checked = [result["pcse_check"][rank]["pcse_profit"] for rank in ("worst", "median", "best")]
    assert checked == pytest.approx(np.sort(profits)[[0, 500, -1]], abs=0.05)
    assert result["has_noise"]
    assert registry.evaluation("wheat", 1) is None


def test_a_policy_without_noise_is_said_to_repeat_itself():
    result = evaluate(feeding(FAIR, spread=0, season=years(1988)), episodes=5)
    assert set(result.profits) == {result.deterministic.mean_profit}
    assert "its episodes are all alike" in describe("wheat", result)


def test_a_gap_to_pcse_fails_the_evaluation(monkeypatch):
    real = pcse_check.replayed_profit
    monkeypatch.setattr(pcse_check, "replayed_profit", lambda *season: real(*season) + 0.06)
    with pytest.raises(UserError, match=r"the best episode .* on PCSE"):
        evaluate(feeding(FAIR), episodes=1)


def test_a_graph_that_mixes_its_rows_or_gives_no_number_is_refused():
    bundle = feeding(GOOD, weights=np.full((11, 13), 0.002))
    with pytest.raises(UserError, match="its own row"):
        evaluate(rewired(bundle, helper.make_node("Softmax", ["observation"], ["seen"], axis=0)))
    with pytest.raises(UserError, match="is not a number on day 1"):
        evaluate(rewired(bundle, helper.make_node("Sqrt", ["observation"], ["seen"])))


@pytest.mark.parametrize("cluster", [False, True], ids=["processes", "dask"])
def test_pcse_gives_the_fast_engines_profits(registry, cluster, request):
    bundle = feeding(GOOD, weights=np.full((11, 13), 0.0005), season=years(1980, 1988))
    registry.publish("wheat", bundle)
    where = ("--scheduler", request.getfixturevalue("scheduler")) if cluster else ("--workers", 2)
    flags = ("--new", "--episodes", 4, "--engine", "pcse", "--registry", registry.location)
    cropsteer("evaluate", *flags, *where)
    on_pcse, fast = registry.evaluation("wheat", 1), evaluate(bundle, episodes=4)
    assert on_pcse.engine == "pcse"
    assert on_pcse.profits == pytest.approx(fast.profits, abs=0.05)


@pytest.fixture
def scheduler():
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 2}
    with LocalCluster(n_workers=1, **options) as cluster:
        yield cluster.scheduler_address
        assert cluster.scheduler.n_tasks >= 6


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "either a policy"),
        ("wheat --new", "either a policy"),
        ("wheat --promote", "go with --new"),
        ("wheat --scheduler x", "goes with --engine pcse"),
        ("barley --workers 1", "has no policy barley"),
    ],
)
def test_a_mistake_is_named(registry, line, message):
    with pytest.raises(SystemExit, match=message):
        main(["evaluate", *line.split(), "--registry", registry.location])
