"""Charts, with matplotlib. Each function draws on the axes that it is given."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from cropsteer.errors import UserError
from cropsteer.variables import ACTIONS, DOSES, OBSERVATIONS, Variable
from cropsteer_evaluator.report.season import Season

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c6d31")
GREY = "#767676"
STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "font.size": 9,
    "lines.linewidth": 1.3,
    "svg.fonttype": "none",
    "text.parse_math": False,
}


def caption(variable: Variable, seasons: Sequence[Season]) -> str:
    unit = "" if variable.unit == "-" else f", {variable.unit}"
    given = " (as recorded)" if all(season.is_given(variable) for season in seasons) else ""
    return f"{variable.meaning}{unit}{given}"


def draw_variable(axes: Axes, variable: Variable, seasons: Sequence[Season]) -> None:
    for season, colour in zip(seasons, COLOURS, strict=False):
        values = season.daily(variable)
        days = np.arange(1, len(values) + 1)
        if variable.name in DOSES.names:
            axes.vlines(days, 0, values, colour, alpha=0.75)
        else:
            axes.plot(days, values, colour, alpha=0.5 if season.is_given(variable) else 0.9)
    if variable.name in DOSES.names:
        axes.set_ylim(0, max(axes.get_ylim()[1], 0.1))
    if variable.high >= 1e6:
        axes.yaxis.set_major_formatter(EngFormatter())
    axes.set_xlim(left=0)
    axes.locator_params(nbins=5)


def draw_histogram(axes: Axes, profits: Sequence[Sequence[float]]) -> None:
    edges = np.histogram_bin_edges(np.concatenate(profits).round(2), 60)
    for values, colour in zip(profits, COLOURS, strict=False):
        counts, _ = np.histogram(np.round(values, 2), edges)
        axes.stairs(counts, edges, fill=True, color=colour, alpha=0.65)
    axes.locator_params(nbins=5)
    axes.set(xlabel="profit, $/ha", ylabel="episodes")


def draw_years(
    axes: Axes,
    policies: Mapping[str, Mapping[int, float]],
    baselines: Mapping[str, Mapping[int, float]],
) -> None:
    """`policies` by their colour, and `baselines` by their name."""
    for (name, profits), dashes in zip(baselines.items(), cycle((":", "--", "-."))):
        axes.plot(list(profits), list(profits.values()), dashes, color=GREY, label=name)
    for colour, profits in policies.items():
        axes.plot(list(profits), list(profits.values()), "o-", color=colour, markersize=3)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.legend(frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), fontsize=8)
    axes.set(xlabel="test year", ylabel="profit, $/ha")


def plot_season(season: Season, file: Path) -> None:
    """All 24 variables in one picture, in the format that the file's ending names."""
    with rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure((15, 13))
        formats = figure.canvas.get_supported_filetypes().keys() - {"pgf"}
        if file.suffix.lower().removeprefix(".") not in formats:
            raise UserError(f"--plot takes a file that ends in .png, .svg or .pdf, not {file}")
        figure.subplots_adjust(0.05, 0.05, 0.98, 0.93, wspace=0.25, hspace=0.45)
        for axes, variable in zip(
            figure.subplots(6, 4).flat, [*OBSERVATIONS, *ACTIONS], strict=True
        ):
            draw_variable(axes, variable, [season])
            axes.set_title(f"{variable.name}: {caption(variable, [season])}", size=8, y=1)
        scenario, profit = season.task.scenario.name, season.trace.profit
        figure.suptitle(f"{scenario}, {season.year}: a profit of {profit:,.2f} $/ha", size=14)
        figure.supxlabel("days from emergence")
        figure.savefig(file)
