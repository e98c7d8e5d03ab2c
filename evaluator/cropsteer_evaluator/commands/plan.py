"""`cropsteer plan`"""

from pathlib import Path
from statistics import fmean
from typing import Annotated

from cyclopts import Parameter, validators

from cropsteer.cli.options import (
    DEFAULT_SCENARIO,
    JsonOption,
    ScenarioOption,
    SeedOption,
    WeatherOption,
)
from cropsteer.cli.output import note, print_json, progress_bar
from cropsteer.errors import UserError


def plan(
    *,
    scenario: ScenarioOption = DEFAULT_SCENARIO,
    weather: WeatherOption = None,
    year: int | None = None,
    generations: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 1000,
    population: Annotated[
        int, Parameter(validator=validators.Number(gte=4, lte=4096, modulo=2))
    ] = 128,
    seed: SeedOption = 0,
    output: Path | None = None,
    json: JsonOption = False,
) -> None:
    """Optimise a season's actions with hindsight of its weather: the yardstick for a policy.

    Parameters
    ----------
    year
        The season to plan. Without it, each test year is planned.
    generations
        The budget of the search.
    population
        Plans tried in each generation: an even number.
    output
        Write the actions of the year here, for `cropsteer replay`.
    """
    from cropsteer_simulator.action_files import write_actions
    from cropsteer_simulator.planning.hindsight import plan_seasons
    from cropsteer_simulator.planning.rule import RULE_GENERATIONS, tuned_rule
    from cropsteer_simulator.task import load_task

    task = load_task(scenario, weather)
    years = task.test_years if year is None else (task.year(year).emergence.year,)
    if output and len(years) > 1:
        raise UserError(f"--output holds one season: pass --year, such as --year {years[0]}")
    if output and not output.parent.is_dir():
        raise UserError(f"there is no folder {output.parent} to write {output.name} in")
    for remark in task.notes:
        note(remark)
    with progress_bar() as progress:
        bar = progress.add_task("Planning", total=generations * len(years))
        rule = tuned_rule(task, min(generations, RULE_GENERATIONS), seed)
        plans = plan_seasons(
            task, years, rule, population, generations, seed, lambda n: progress.advance(bar, n)
        )
    if output:
        write_actions(output, plans[0].actions)
    profits = {found.year: round(found.profit, 2) for found in plans}
    mean = round(fmean(profits.values()), 2)
    if json:
        print_json({"scenario": task.scenario.name, "mean_profit": mean, "profits": profits})
        return
    for planned, profit in profits.items():
        print(f"{planned}  {profit:9,.2f} $/ha")
    if len(profits) > 1:
        print(f"Mean  {mean:9,.2f} $/ha")
