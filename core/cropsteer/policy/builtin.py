"""The policies that ship in the package, one for each built-in scenario."""

from pathlib import Path

from cropsteer.errors import UserError
from cropsteer.policy.bundle import MANIFEST_FILE, Bundle

PREFIX = "builtin:"
FOLDER = Path(__file__).with_name("shipped")


def builtin_names() -> list[str]:
    return sorted(manifest.parent.name for manifest in FOLDER.glob(f"*/{MANIFEST_FILE}"))


def load_builtin(name: str) -> Bundle:
    if name not in builtin_names():
        known = ", ".join(PREFIX + known for known in builtin_names())
        raise UserError(f"there is no policy {PREFIX}{name}; the built-in ones are {known}")
    return Bundle.read(lambda file: (FOLDER / name / file).read_bytes(), PREFIX + name)
