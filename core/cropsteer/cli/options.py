"""Options that mean the same on every command."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

DEFAULT_REGISTRY = "registry"
DEFAULT_SCENARIO = "chamber"

RegistryOption = Annotated[
    str,
    Parameter(env_var="CROPSTEER_REGISTRY", help="A folder, or a URL such as s3://bucket/prefix."),
]
ScenarioOption = Annotated[str, Parameter(help="chamber, pcse-v0, field, or a scenario file.")]
WeatherOption = Annotated[
    Path | None,
    Parameter(env_var="CROPSTEER_WEATHER", help="A weather file to use instead of the scenario's."),
]
EngineOption = Annotated[
    Literal["fast", "pcse"], Parameter(help="The compiled engine, or the real PCSE.")
]
SeedOption = Annotated[
    int, Parameter(validator=validators.Number(gte=0), help="The same seed gives the same result.")
]
JsonOption = Annotated[bool, Parameter(name="--json", help="Print one JSON object and no more.")]
