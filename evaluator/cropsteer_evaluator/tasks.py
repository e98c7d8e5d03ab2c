"""The weather that a version is scored on when nobody is watching."""

from pathlib import Path

from cropsteer.policy.bundle import Bundle
from cropsteer_simulator.task import WEATHER_ATTACHMENT, Task, task_of


def has_weather_offline(bundle: Bundle) -> bool:
    source = bundle.manifest.scenario.weather.source
    return WEATHER_ATTACHMENT in bundle.attachments or source == "wageningen"


def own_task(bundle: Bundle, spare_weather: Path | None) -> Task:
    """A stored result is for good, so a file given for some versions must not reach the rest."""
    return task_of(bundle, None if has_weather_offline(bundle) else spare_weather)
