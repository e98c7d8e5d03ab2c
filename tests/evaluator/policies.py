"""Small policies whose profits are known to differ."""

import numpy as np

from cropsteer.policy.bundle import Bundle
from cropsteer.scenario import Calendar
from cropsteer.variables import ACTIONS
from tests.support import builtin_scenario, linear_graph

SPREAD = np.array([0.1, *[0.01] * 8, 0, 0.005, 0.001, 0.005])
POOR, FAIR, GOOD, WASTEFUL = 0.1, 0.5, 1.5, 90


def feeding(nitrogen, spread=SPREAD, scenario="chamber", weights=0.0, **changes):
    """Mild weather, and this much N a day with P and K to match."""
    weather = [2e7, 8, 22, 10, 0.5, 0.2, 0.2, 0.2, 2]
    bias = ACTIONS.scale([*weather, 0, nitrogen, nitrogen / 4, nitrogen * 1.5])
    return bundle_of(linear_graph(bias, weights, spread), scenario, **changes)


def bundle_of(graph, scenario="chamber", **changes):
    changed = builtin_scenario(scenario).model_copy(update=changes)
    return Bundle.create(graph, scenario=changed, algorithm="imported")


def years(*test_years):
    return Calendar(train_years=(1977,), test_years=test_years)
