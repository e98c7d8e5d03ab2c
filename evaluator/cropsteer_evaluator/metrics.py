"""Scores and the state of the evaluator, as Prometheus metrics."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from cropsteer.registry import Evaluation
from cropsteer.registry.standing import Standing

Values = float | dict[str, float]


def _interval(result: Evaluation) -> Values:
    return dict(zip(("low", "high"), result.interval or (), strict=False))


def _fertiliser(result: Evaluation) -> Values:
    return {"N": result.mean_nitrogen, "P": result.mean_phosphorus, "K": result.mean_potassium}


def _baselines(result: Evaluation) -> Values:
    return {name: sum(years.values()) / len(years) for name, years in result.baselines.items()}


# name: (help, the label that tells several values apart, the value or values)
_SCORES: dict[str, tuple[str, str, Callable[[Evaluation], Values]]] = {
    "profit_mean": ("Mean profit of the episodes, $/ha.", "", lambda e: e.mean_profit),
    "profit_max": ("Highest profit of an episode, $/ha.", "", lambda e: e.max_profit),
    "profit_min": ("Lowest profit of an episode, $/ha.", "", lambda e: e.min_profit),
    "profit_stddev": ("Standard deviation of the profit, $/ha.", "", lambda e: e.std_profit),
    "profit_percentile": (
        "The profit that this percentage of the episodes is under, $/ha.",
        "percent",
        lambda e: {f"{float(share) * 100:g}": value for share, value in e.quantiles.items()},
    ),
    "profit_interval": ("The 95% interval of the mean profit, $/ha.", "bound", _interval),
    "profit_deterministic": (
        "Mean profit without noise, as served by default, $/ha.",
        "",
        lambda e: e.deterministic.mean_profit,
    ),
    "profit_baseline": ("Mean profit of a baseline, $/ha.", "baseline", _baselines),
    "yield_mean": ("Mean yield, kg/ha.", "", lambda e: e.mean_yield),
    "water_mean": ("Mean irrigation in a season, cm.", "", lambda e: e.mean_water),
    "fertiliser_mean": ("Mean fertiliser in a season, kg/ha.", "nutrient", _fertiliser),
    "episodes": ("The number of episodes played.", "", lambda e: e.episodes),
    "duration_seconds": ("How long the evaluation took.", "", lambda e: e.seconds),
    "timestamp_seconds": ("When the version was scored.", "", lambda e: e.time.timestamp()),
}


@dataclass
class Metrics(Collector):
    families: Sequence[Metric] = ()

    def collect(self) -> Iterable[Metric]:
        return self.families


def score_metrics(standings: Sequence[Standing]) -> list[Metric]:
    families: list[Metric] = []
    for name, (meaning, label, read) in _SCORES.items():
        families.append(family := _family(name, meaning, label))
        for standing in standings:
            values = read(standing.evaluation) if standing.evaluation else {}
            for part, value in values.items() if isinstance(values, dict) else [("", values)]:
                family.add_metric(_labels(standing, part), value)
    return families


def state_metrics(standings: Sequence[Standing]) -> list[Metric]:
    failed = _family("failed", "1 for a version that could not be scored.")
    roles = _family("role", "1 for a policy's champion, canary and newest version.", "role")
    newest = {standing.name: standing for standing in standings}
    for standing in standings:
        failed.add_metric(_labels(standing), standing.state == "failed")
        if standing.alias:
            roles.add_metric(_labels(standing, standing.alias), 1)
        if standing is newest[standing.name]:
            roles.add_metric(_labels(standing, "newest"), 1)
    return [failed, roles]


def run_metrics(seconds: float, succeeded: bool, failures: int) -> Iterator[Metric]:
    """After a run that failed, the time of the last success is left as it was."""

    def gauge(name: str, meaning: str, value: float) -> Metric:
        return GaugeMetricFamily(f"cropsteer_evaluator_{name}", meaning, value)

    yield gauge("last_run_succeeded", "1 if the last run reached its end.", succeeded)
    yield gauge("last_run_failures", "Versions or policies that failed in the last run.", failures)
    yield gauge("last_run_duration_seconds", "How long the last run took.", seconds)
    if succeeded:
        yield gauge("last_success_timestamp_seconds", "When a run last ended well.", time.time())


def _family(name: str, meaning: str, label: str = "") -> GaugeMetricFamily:
    labels = ["policy", "version", *filter(None, [label])]
    return GaugeMetricFamily(f"cropsteer_evaluation_{name}", meaning, labels=labels)


def _labels(standing: Standing, part: str = "") -> list[str]:
    return [standing.name, str(standing.version), *filter(None, [part])]
