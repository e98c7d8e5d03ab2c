"""`cropsteer replay`: a file of daily actions, played through one season."""

from pathlib import Path

from cropsteer.cli.options import (
    DEFAULT_SCENARIO,
    EngineOption,
    JsonOption,
    ScenarioOption,
    WeatherOption,
)
from cropsteer.cli.output import note, print_json


def replay(
    actions: Path,
    *,
    scenario: ScenarioOption = DEFAULT_SCENARIO,
    weather: WeatherOption = None,
    year: int | None = None,
    engine: EngineOption = "fast",
    plot: Path | None = None,
    json: JsonOption = False,
) -> None:
    """Play a file of daily actions, and show the season's profit.

    Parameters
    ----------
    actions
        A CSV file: a header with the 13 action names, and a row of scaled actions a day.
    year
        The season. By default, the first test year.
    plot
        Draw the season in this .png, .svg or .pdf file.
    """
    from cropsteer.cli.scores import dollars, table
    from cropsteer_evaluator.report.season import Season
    from cropsteer_simulator import seasons
    from cropsteer_simulator.action_files import read_actions
    from cropsteer_simulator.task import load_task

    scaled, task = read_actions(actions), load_task(scenario, weather)
    year = task.test_years[0] if year is None else year
    trace = seasons.replay(task, year, scaled, engine)
    season, days = Season(task, year, trace), len(trace.rewards)
    if len(scaled) > days:
        note(f"The season ends after {days} days; {len(scaled) - days} further rows were not used.")
    if plot:
        from cropsteer_evaluator.report.charts import plot_season

        plot_season(season, plot)
    if json:
        print_json(
            {
                "profit": trace.profit,
                "days": days,
                "scenario": task.scenario.name,
                "year": year,
                "engine": engine,
                "yield": trace.crop_yield,
                "revenue": trace.revenue,
                "costs": season.costs,
                "applied": season.applied,
                "passes": trace.passes,
            }
        )
    else:
        rows = [[what, amount, dollars(money)] for what, amount, money in season.account]
        print(f"{task.scenario.name}, {year}: {days} days on the {engine} engine\n")
        print(table([["", "amount", "$/ha"], *rows], (1, 2)))
