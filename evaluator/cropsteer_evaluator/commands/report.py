"""`cropsteer report`: policies side by side, on one HTML page."""

from pathlib import Path

from cropsteer.cli.options import (
    DEFAULT_REGISTRY,
    DEFAULT_SCENARIO,
    JsonOption,
    RegistryOption,
    SeedOption,
    WeatherOption,
)
from cropsteer.cli.output import print_json
from cropsteer.errors import UserError
from cropsteer_evaluator.commands.options import BaselinesOption, EpisodesOption
from cropsteer_evaluator.settings import Settings, start_evaluator


def report(
    *references: str,
    output: Path = Path("report.html"),
    episodes: EpisodesOption = 1000,
    seed: SeedOption = 0,
    baselines: BaselinesOption = None,
    weather: WeatherOption = None,
    registry: RegistryOption = DEFAULT_REGISTRY,
    json: JsonOption = False,
) -> None:
    """Score up to eight policies on the same seeds, and write one self-contained HTML page.

    Parameters
    ----------
    references
        The others are compared with the first. By default, each policy in the registry.
    output
        The file to write.
    """
    if not output.parent.is_dir():
        raise UserError(f"there is no folder {output.parent} to write {output.name} in")
    settings = Settings(episodes, seed, weather=weather, baselines=baselines)
    with start_evaluator(settings) as evaluator:
        from cropsteer.registry import Registry
        from cropsteer_evaluator.report.charts import COLOURS
        from cropsteer_evaluator.report.page import Entry, render
        from cropsteer_simulator.task import task_of

        store = Registry(registry)
        named = references or [name for name in store.names() if store.versions(name)]
        if not 1 <= len(named) <= len(COLOURS):
            raise UserError(
                f"name 1 to {len(COLOURS)} policies, such as builtin:{DEFAULT_SCENARIO}"
            )
        policies = {policy.label: policy for policy in map(store.resolve, named)}
        entries = []
        for policy, colour in zip(policies.values(), COLOURS, strict=False):
            task = task_of(policy.bundle, weather)
            entries.append(Entry.of(policy, task, evaluator.evaluate(policy.bundle, task), colour))
    output.write_text(render(entries), encoding="utf-8")
    if json:
        print_json({"output": output, "policies": list(policies)})
    else:
        print(f"Wrote {output}")
