import subprocess
import sys

import pytest

from cropsteer.cli.main import COMMANDS, main
from tests.support import cropsteer


def python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


def test_help_lists_every_command_and_imports_nothing_heavy():
    script = "from cropsteer.cli.main import main; main([]); import sys; print(*sys.modules)"
    words = set(python(script).stdout.split())
    assert words >= COMMANDS.keys()
    assert not words & {"numpy", "cyclopts", "pydantic", "grpc", "rich"}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help(name, capsys):
    main([name, "--help"])
    assert f"Usage: cropsteer {name}" in capsys.readouterr().out


def test_a_misspelt_command_is_named():
    result = cropsteer("trian", check=False)
    assert result.returncode == 1
    assert "no command 'trian'" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "missing", "extra"),
    [(["train"], "torch", "trainer"), (["evaluate", "builtin:chamber"], "numba", "evaluator")],
)
def test_a_missing_extra_is_named(arguments, missing, extra):
    script = f"import sys; sys.modules[{missing!r}] = None; from cropsteer.cli.main import main; "
    result = python(script + f"main({arguments})")
    assert result.returncode == 1
    assert f"[{extra}]" in result.stderr
    assert "Traceback" not in result.stderr
