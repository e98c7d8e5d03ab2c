"""The HTML report: one file, with its charts inside and no script."""

import io
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.figure import Figure

from cropsteer.cli import scores
from cropsteer.policy.runtime import Policy
from cropsteer.registry import Evaluation, ResolvedPolicy
from cropsteer.variables import ACTIONS, OBSERVATIONS, Variables
from cropsteer_evaluator.episodes import Episodes, ranked
from cropsteer_evaluator.report import charts
from cropsteer_evaluator.report.season import Season
from cropsteer_evaluator.statistics import Gain
from cropsteer_simulator.seasons import replay
from cropsteer_simulator.task import Task

_SMALL, _LARGE = (3.2, 1.7), (4.4, 2.9)  # inches


@dataclass(frozen=True)
class Entry:
    label: str
    colour: str
    result: Evaluation
    best: Season

    @classmethod
    def of(cls, policy: ResolvedPolicy, task: Task, result: Evaluation, colour: str) -> Self:
        best = Episodes(task, np.array([ranked(np.array(result.profits))["best"]]), result.seed)
        (actions,), (year,) = best.record(Policy(policy.bundle.graph))[1], best.years
        return cls(policy.label, colour, result, Season(task, year, replay(task, year, actions)))

    def against(self, first: "Entry") -> str:
        if self.result.fingerprint != first.result.fingerprint:
            return f"cannot be compared with {first.label}: the scenario, weather or prices differ"
        mine, theirs = (one.result.deterministic.profit_by_year for one in (self, first))
        gains = np.array([mine[year] - theirs[year] for year in mine])
        return "earns " + Gain.of(gains, np.array(list(mine))).over(first.label)


def render(entries: Sequence[Entry]) -> str:
    comparable: dict[str, list[Entry]] = {}
    for entry in entries:
        comparable.setdefault(entry.result.fingerprint, []).append(entry)
    pages = Environment(
        loader=PackageLoader("cropsteer_evaluator.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with rc_context(charts.STYLE):  # type: ignore[arg-type]
        return pages.get_template("page.html").render(
            entries=entries,
            groups=[_group(group) for group in comparable.values()],
            histogram=_image(
                _LARGE, charts.draw_histogram, [entry.result.profits for entry in entries]
            ),
            daily={
                "Observations": _daily(OBSERVATIONS, entries),
                "Actions": _daily(ACTIONS, entries),
            },
            scores=scores,
        )


def _group(entries: list[Entry]) -> dict[str, Any]:
    """Policies of one task, beside its baselines."""
    result = entries[0].result
    served = [(entry, entry.result.deterministic.profit_by_year) for entry in entries]
    by_colour = {entry.colour: profits for entry, profits in served}
    several_years = len(result.deterministic.profit_by_year) > 1
    return {
        "result": result,
        "rows": scores.worst_year_rows(
            {entry.label: profits for entry, profits in served} | result.baselines
        ),
        "chart": several_years and _image(_LARGE, charts.draw_years, by_colour, result.baselines),
    }


def _daily(variables: Variables, entries: Sequence[Entry]) -> list[tuple[str, str, str]]:
    seasons = [entry.best for entry in entries]
    return [
        (one.name, charts.caption(one, seasons), _image(_SMALL, charts.draw_variable, one, seasons))
        for one in variables
    ]


def _image(inches: tuple[float, float], draw: Callable[..., None], *data: Any) -> str:
    figure, svg = Figure(inches), io.BytesIO()
    draw(figure.add_axes((0.17, 0.16, 0.79, 0.75)), *data)
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()
