"""The commands that look into a registry and move its aliases."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from cropsteer.cli.options import DEFAULT_REGISTRY, JsonOption, RegistryOption
from cropsteer.cli.output import print_json
from cropsteer.cli.scores import describe, standing_summary, standings_table, table
from cropsteer.errors import UserError
from cropsteer.policy.builtin import PREFIX, builtin_names
from cropsteer.registry import Aliases, Reference, Registry
from cropsteer.registry.standing import Standing, standings
from cropsteer.validation import StrictModel

LISTED_VERSIONS = 10

ReasonOption = Annotated[str, Parameter(help="Why, for the history.")]


def list_policies(
    name: str | None = None,
    *,
    every: Annotated[bool, Parameter(name="--all")] = False,
    registry: RegistryOption = DEFAULT_REGISTRY,
    json: JsonOption = False,
) -> None:
    """List each policy's champion, canary and ten newest versions, with their scores.

    Parameters
    ----------
    name
        One policy, with the history of its aliases.
    every
        List every version.
    """
    store = Registry(registry)
    if name is not None:
        store.version_of(Reference(name))
    listed = [
        standing
        for policy in ([name] if name else store.names())
        for standing in standings(store, policy, None if every else LISTED_VERSIONS)
    ]
    history = store.history(name) if name else []
    builtins = [PREFIX + builtin for builtin in builtin_names()]
    if json:
        versions = [standing_summary(standing) for standing in listed]
        print_json(
            {"versions": versions, "history": list(map(_data, history)), "builtin": builtins}
        )
        return
    print(standings_table(listed) if listed else f"The registry {registry} holds no policy.")
    if history:
        changes = [[f"{one.time:%Y-%m-%d %H:%M} UTC", _served(one), one.reason] for one in history]
        print(f"\nHistory:\n{table(changes)}")
    if not name:
        print(f"\nBuilt in: {', '.join(builtins)}")


def show(
    reference: str, *, registry: RegistryOption = DEFAULT_REGISTRY, json: JsonOption = False
) -> None:
    """Describe a policy version: how it was made, its score, and why it is served or not.

    Parameters
    ----------
    reference
        NAME, NAME@VERSION, NAME@ALIAS or builtin:SCENARIO.
    """
    store = Registry(registry)
    policy = store.resolve(reference)
    manifest = policy.bundle.manifest
    standing = Standing(policy.name, policy.version)
    if not Reference.parse(reference).builtin:
        standing = Standing.read(store, policy.name, policy.version, store.aliases(policy.name))
    if json:
        stored = {"manifest": _data(manifest), "evaluation": _data(standing.evaluation)}
        print_json(standing_summary(standing) | stored)
        return
    facts = {
        "policy": policy.label,
        "alias": standing.alias,
        "state": standing.state,
        "reason": standing.reason,
        "scenario": manifest.scenario.name,
        "weather": manifest.scenario.weather.source,
        "actions": ", ".join(manifest.scenario.actions),
        "algorithm": manifest.algorithm,
        "planner help": ", ".join(manifest.planner_help),
        "seed": manifest.seed,
        "created": f"{manifest.created:%Y-%m-%d %H:%M %Z}",
        "graph SHA-256": manifest.graph_sha256,
    }
    print(table([[name, str(value)] for name, value in facts.items() if value not in (None, "")]))
    if standing.evaluation:
        print(f"\n{describe(policy.label, standing.evaluation)}")


def promote(
    reference: str,
    *,
    canary: float | None = None,
    reason: ReasonOption = "promoted by hand",
    registry: RegistryOption = DEFAULT_REGISTRY,
    json: JsonOption = False,
) -> None:
    """Serve a version, whatever its score. Servers switch at their next poll.

    Parameters
    ----------
    reference
        NAME@VERSION or NAME@canary. A plain NAME will do for a policy with no champion yet.
    canary
        Serve it only to this share of the fields, such as 0.1.
    """
    store, parsed = Registry(registry), _stored(reference)
    if parsed == Reference(parsed.name) and store.aliases(parsed.name).champion:
        raise UserError(f"say which version, as in {parsed.name}@{store.versions(parsed.name)[-1]}")
    from cropsteer.policy.runtime import Policy

    version = store.version_of(parsed)
    Policy(store.fetch(parsed.name, version).graph)  # No server could load what this refuses.
    aliases = store.promote(parsed.name, version, canary, reason)
    _print_aliases(parsed.name, aliases, json)


def rollback(
    name: str,
    *,
    reason: ReasonOption = "rolled back by hand",
    registry: RegistryOption = DEFAULT_REGISTRY,
    json: JsonOption = False,
) -> None:
    """Take back the last promotion: the canary if there is one, else the champion.

    The evaluator will not promote that version again.

    Parameters
    ----------
    name
        The policy's plain name.
    """
    if (parsed := _stored(name)) != Reference(name):
        raise UserError(
            f"give the plain name, {parsed.name}; to serve one version: cropsteer promote {name}"
        )
    _print_aliases(name, Registry(registry).rollback(name, reason), json)


def export(
    reference: str,
    *,
    output: Path,
    registry: RegistryOption = DEFAULT_REGISTRY,
    json: JsonOption = False,
) -> None:
    """Write a policy's ONNX graph, the very file that is served.

    Parameters
    ----------
    reference
        NAME, NAME@VERSION, NAME@ALIAS or builtin:SCENARIO.
    output
        The .onnx file to write.
    """
    policy = Registry(registry).resolve(reference)
    output.write_bytes(policy.bundle.graph)
    if json:
        print_json({"policy": policy.name, "version": policy.version, "output": output})
    else:
        print(f"Wrote {policy.label} to {output}")


def _stored(reference: str) -> Reference:
    if (parsed := Reference.parse(reference)).builtin:
        raise UserError(f"{reference} is always served, and has no aliases")
    return parsed


def _data(model: StrictModel | None) -> dict[str, Any] | None:
    return None if model is None else model.model_dump(mode="json")


def _served(aliases: Aliases) -> str:
    canary = f", canary {aliases.canary} for {aliases.canary_share * 100:g}% of the fields"
    return f"champion {aliases.champion}{canary if aliases.canary else ''}"


def _print_aliases(name: str, aliases: Aliases, json: bool) -> None:
    if json:
        print_json({"policy": name, **aliases.model_dump(mode="json")})
    else:
        print(f"{name}: {_served(aliases)}")
