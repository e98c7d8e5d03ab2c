"""Finds the subcommand and imports it alone, so that `cropsteer --help` starts at once."""

import atexit
import gc
import sys
from importlib import import_module

from cropsteer.errors import UserError

# name: (its function or cyclopts app, summary)
COMMANDS = {
    "train": ("cropsteer_trainer.commands.train:train", "Learn a policy and publish it"),
    "evaluate": ("cropsteer_evaluator.commands.evaluate:evaluate", "Score policies"),
    "serve": ("cropsteer_server.command:serve", "Serve policies over gRPC"),
    "act": ("cropsteer.cli.act:act", "Ask a running server for the day's actions"),
    "list": ("cropsteer.cli.policies:list_policies", "List the policies in a registry"),
    "show": ("cropsteer.cli.policies:show", "Describe a policy version"),
    "promote": ("cropsteer.cli.policies:promote", "Make a version the champion or the canary"),
    "rollback": ("cropsteer.cli.policies:rollback", "Take back the last promotion"),
    "export": ("cropsteer.cli.policies:export", "Write a policy's ONNX graph to a file"),
    "import": ("cropsteer_trainer.commands.import_policy:import_policy", "Publish your own actor"),
    "report": ("cropsteer_evaluator.commands.report:report", "Write an HTML report on policies"),
    "replay": ("cropsteer_evaluator.commands.replay:replay", "Play a file of daily actions"),
    "plan": ("cropsteer_evaluator.commands.plan:plan", "Optimise a season with hindsight"),
    "sweep": ("cropsteer_trainer.commands.sweep:sweep", "Search for good training settings"),
    "scenario": ("cropsteer_simulator.commands.scenario:app", "Write or check a scenario file"),
    "weather": ("cropsteer_simulator.commands.weather:app", "Check or download weather"),
}
_EXTRA_OF_PACKAGE = {
    "cropsteer_trainer": "trainer",
    "cropsteer_evaluator": "evaluator",
    "cropsteer_simulator": "evaluator",
}


def main(arguments: list[str] | None = None) -> None:
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name in ("-h", "--help"):
        print(_usage())
    elif name == "--version":
        print(import_module("importlib.metadata").version("cropsteer"))
    elif name in COMMANDS:
        _run(name, rest)
    else:
        sys.exit(f"cropsteer: there is no command {name!r}\n\n{_usage()}")


def _usage() -> str:
    commands = "\n".join(f"  {name:<10}{summary}" for name, (_, summary) in COMMANDS.items())
    return f"Usage: cropsteer COMMAND [--help]\n\nCommands:\n{commands}"


def _run(name: str, arguments: list[str]) -> None:
    # Imports make much for the collector to walk and little to collect: a third of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Fields' names go to other programs through stdout, and have to arrive whole in any locale.
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    from cyclopts import App, Parameter

    module, attribute = COMMANDS[name][0].split(":")
    try:
        root = App(
            name="cropsteer",
            version_flags=[],
            default_parameter=Parameter(negative=()),
            result_action="return_value",
        )
        root.command(getattr(import_module(module), attribute), name=name)
        root([name, *arguments])
    except ModuleNotFoundError as error:
        extra = _EXTRA_OF_PACKAGE.get(module.partition(".")[0])
        if extra is None:
            raise
        sys.exit(
            f"cropsteer {name}: {error.name} is not installed. Install cropsteer with its "
            f"{extra} extra: pip install '.[{extra}]'"
        )
    except (UserError, OSError) as error:
        sys.exit(f"cropsteer {name}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
