"""Evaluations and standings, as the commands print them."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from cropsteer.registry.records import Evaluation, Score
from cropsteer.registry.references import label
from cropsteer.registry.standing import Standing


def table(rows: Sequence[Sequence[str]], figures: Sequence[int] = ()) -> str:
    """Aligned columns; those in `figures` to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.rjust(widths[i]) if i in figures else cell.ljust(widths[i])
            for i, cell in enumerate(row)
        ).rstrip()
        for row in rows
    )


def dollars(amount: float) -> str:
    return f"{amount:z,.2f}"


def score_rows(score: Score) -> dict[str, str]:
    return {
        "mean profit, $/ha": dollars(score.mean_profit),
        "95% interval": " to ".join(map(dollars, score.interval or ())) or "-",
        "max profit": dollars(score.max_profit),
        "median": dollars(score.quantiles["0.5"]),
        "min profit": dollars(score.min_profit),
        "standard deviation": dollars(score.std_profit),
        "yield, kg/ha": f"{score.mean_yield:,.0f}",
        "water, cm": f"{score.mean_water:,.1f}",
        "N, kg/ha": f"{score.mean_nitrogen:,.1f}",
        "P, kg/ha": f"{score.mean_phosphorus:,.1f}",
        "K, kg/ha": f"{score.mean_potassium:,.1f}",
    }


def worst_year_rows(profits_by_year: Mapping[str, Mapping[int, float]]) -> list[list[str]]:
    rows = [["", "mean, $/ha", "worst year", "its profit"]]
    for name, profits in profits_by_year.items():
        worst = min(profits, key=profits.__getitem__)
        rows.append([name, dollars(fmean(profits.values())), str(worst), dollars(profits[worst])])
    return rows


def method(result: Evaluation) -> str:
    years = list(result.deterministic.profit_by_year)
    span = f"{len(years)} test years, {years[0]} to {years[-1]}" if years[1:] else str(years[0])
    return f"{result.episodes:,} episodes in {span}; seed {result.seed}; {result.engine} engine"


def sameness(result: Evaluation) -> str:
    if result.has_noise:
        return ""
    within = " of one year" if len(result.profit_by_year) > 1 else ""
    return f"This policy has no noise that matters, so its episodes{within} are all alike."


def pcse_agreement(result: Evaluation) -> str:
    if not result.pcse_check:
        return ""
    gap = max(abs(one.profit - one.pcse_profit) for one in result.pcse_check.values())
    return f"PCSE replayed the best, median and worst episodes; the largest gap is ${gap:.2f}."


def describe(policy: str, result: Evaluation) -> str:
    noisy, served = score_rows(result), score_rows(result.deterministic)
    columns = [[name, noisy[name], served[name]] for name in noisy]
    beside = {"as served": result.deterministic.profit_by_year, **result.baselines}
    parts = [
        f"{policy} on {result.scenario}: {method(result)}",
        table([["", "with noise", "without, as served"], *columns], (1, 2)),
        sameness(result),
        table(worst_year_rows(beside), (1, 2, 3)),
        pcse_agreement(result),
    ]
    return "\n\n".join(filter(None, parts))


def standings_table(standings: Sequence[Standing]) -> str:
    header = ["version", "alias", "mean", "max", "as served", "state"]
    return table([header, *map(_row, standings)], (2, 3, 4))


def standing_summary(standing: Standing) -> dict[str, Any]:
    result = standing.evaluation
    return {
        "policy": standing.name,
        "version": standing.version,
        "alias": standing.alias,
        "state": standing.state,
        "reason": standing.reason,
        "mean_profit": result and result.mean_profit,
        "max_profit": result and result.max_profit,
        "deterministic_profit": result and result.deterministic.mean_profit,
    }


def _row(standing: Standing) -> list[str]:
    summary = standing_summary(standing)
    profits = (summary[f"{kind}_profit"] for kind in ("mean", "max", "deterministic"))
    return [
        label(standing.name, standing.version),
        standing.alias or "",
        *("" if profit is None else dollars(profit) for profit in profits),
        ": ".join(filter(None, (standing.state, standing.reason))),
    ]
