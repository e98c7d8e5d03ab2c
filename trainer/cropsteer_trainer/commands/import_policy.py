"""`cropsteer import`"""

from pathlib import Path

from cropsteer.cli.options import (
    DEFAULT_REGISTRY,
    JsonOption,
    RegistryOption,
    ScenarioOption,
    WeatherOption,
)
from cropsteer.cli.output import print_json
from cropsteer.policy.bundle import Bundle
from cropsteer.registry import Registry, check_name


def import_policy(
    file: Path,
    /,
    *,
    name: str,
    scenario: ScenarioOption = "pcse-v0",
    weather: WeatherOption = None,
    registry: RegistryOption = DEFAULT_REGISTRY,
    json: JsonOption = False,
) -> None:
    """Publish an actor that was made elsewhere.

    Parameters
    ----------
    file
        An ONNX graph with cropsteer's interface, or a SAC actor saved by the PCSE-v0 study.
    name
        The policy that it becomes a version of.
    """
    from cropsteer_simulator.scenarios import NAMED_WEATHER, load_scenario
    from cropsteer_simulator.task import load_task
    from cropsteer_trainer.export import library_versions
    from cropsteer_trainer.importing import read_actor

    check_name(name)
    graph, described, attachments = read_actor(file), load_scenario(scenario), {}
    # Weather that has a name can wait until the policy is scored. A file has to travel with it.
    if weather or described.weather.source not in NAMED_WEATHER:
        task = load_task(scenario, weather)
        described, attachments = task.scenario, task.attachments()
    bundle = Bundle.create(
        graph, attachments, scenario=described, algorithm="imported", libraries=library_versions()
    )
    version = Registry(registry).publish(name, bundle)
    if json:
        print_json({"policy": name, "version": version, "scenario": described.name})
    else:
        print(f"Published {name}@{version}, for the scenario {described.name}.")
