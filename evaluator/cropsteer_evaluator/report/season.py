"""One played season, in physical units and dollars."""

from dataclasses import dataclass

from cropsteer.variables import ACTIONS, DOSES, OBSERVATIONS, Float64, Variable
from cropsteer_simulator.seasons import Trace
from cropsteer_simulator.task import Task
from cropsteer_simulator.weather.record import COLUMNS


@dataclass(frozen=True)
class Season:
    task: Task
    year: int
    trace: Trace

    def daily(self, variable: Variable) -> Float64:
        """From day 1 on. Weather that the farm does not set is the record's."""
        if variable.name in OBSERVATIONS.names:
            return self.trace.states[:, OBSERVATIONS.index(variable.name)]
        if self.is_given(variable):
            weather = self.task.year(self.year).weather
            return weather[1 : len(self.trace.states) + 1, COLUMNS.index(variable.name)]
        return self.trace.actions[:, ACTIONS.index(variable.name)]

    def is_given(self, variable: Variable) -> bool:
        return variable.name in COLUMNS and variable.name not in self.task.scenario.actions

    @property
    def applied(self) -> dict[str, float]:
        return dict(zip(DOSES.names, self.trace.applied.tolist(), strict=True))

    @property
    def costs(self) -> dict[str, float]:
        prices = self.task.scenario.prices
        doses = zip(DOSES, (self.trace.applied * prices.doses).tolist(), strict=True)
        costs = {dose.meaning: cost for dose, cost in doses}
        return costs | {"passes over the field": self.trace.passes * prices.field_pass}

    @property
    def account(self) -> list[tuple[str, str, float]]:
        """What, how much of it, and the $/ha that it brought in."""
        trace = self.trace
        amounts = [f"{self.applied[dose.name]:,.1f} {dose.unit}" for dose in DOSES]
        costs = zip(self.costs.items(), [*amounts, str(trace.passes)], strict=True)
        return [
            ("grain", f"{trace.crop_yield:,.0f} kg/ha", trace.revenue),
            *((name, amount, -cost) for (name, cost), amount in costs),
            ("profit", "", trace.profit),
        ]
