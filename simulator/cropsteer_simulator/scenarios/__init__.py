"""Reads scenario files, and holds the built-in ones."""

import tomllib
from pathlib import Path

from cropsteer.errors import UserError
from cropsteer.scenario import ModelFiles, Scenario
from cropsteer.tables import read_text
from cropsteer_simulator.parameters import KINDS, Parameters, Value, read_replacement

FOLDER = Path(__file__).parent
NAMED_WEATHER = ("wageningen", "nasa-power")
MAX_FILE_BYTES = 1_000_000


def builtin_scenarios() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def load_scenario(name_or_file: str) -> Scenario:
    """The scenario, with its parameter files read into it, so that it needs them no more."""
    builtin = name_or_file in builtin_scenarios()
    path = FOLDER / f"{name_or_file}.toml" if builtin else Path(name_or_file)
    if not path.is_file():
        known = ", ".join(builtin_scenarios())
        raise UserError(f"the scenario {name_or_file!r} is neither a file nor one of {known}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path} is over {MAX_FILE_BYTES:,} bytes: too large for a scenario file")
    try:
        data = tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}") from None
    scenario = Scenario.parse(data, str(path))

    overrides: dict[str, Value] = {}
    for kind in KINDS:
        if file := getattr(scenario.model, kind):
            overrides |= read_replacement(kind, path.parent / file)
    overrides |= scenario.model.overrides
    source = scenario.weather.source
    named = source.lower() in NAMED_WEATHER
    source = source.lower() if named else str((path.parent / source).resolve())
    return scenario.model_copy(
        update={
            "weather": scenario.weather.model_copy(update={"source": source}),
            "model": ModelFiles(overrides=overrides),
            "observation_ranges": _soil_ranges(Parameters(overrides)) | scenario.observation_ranges,
        }
    )


def _soil_ranges(parameters: Parameters) -> dict[str, tuple[float, float]]:
    """The standard ranges fit one soil. On another they would clip, and blind the policy."""
    soil = [parameters.number(name) for name in ("SMW", "SMFCF", "SM0", "RDMSOL")]
    if soil == [Parameters({}).number(name) for name in ("SMW", "SMFCF", "SM0", "RDMSOL")]:
        return {}
    wilting, _, saturated, depth = soil
    return {
        "SM": (wilting, saturated),
        "WWLOW": (wilting * depth, saturated * depth),
        "RD": (10.0, depth),
    }
