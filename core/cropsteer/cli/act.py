"""`cropsteer act`: the client, for the shell."""

import json
import os
import sys
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators

from cropsteer.cli.options import JsonOption
from cropsteer.cli.output import note, print_json
from cropsteer.client import Advice, Client, Tls, fleet_files
from cropsteer.client.client import DEFAULT_ADDRESS
from cropsteer.errors import UserError
from cropsteer.tokens import parse_tokens
from cropsteer.variables import ACTIONS, DOSES, OBSERVATIONS


@Parameter(name="*", group="Connection")
@dataclass(frozen=True, kw_only=True)
class Connection:
    server: Annotated[str, Parameter(env_var="CROPSTEER_SERVER", help="HOST:PORT.")] = (
        DEFAULT_ADDRESS
    )
    token_file: Annotated[
        Path | None,
        Parameter(
            env_var="CROPSTEER_TOKEN_FILE", help="Send its first token; or set CROPSTEER_TOKEN."
        ),
    ] = None
    tls: Annotated[bool, Parameter(help="Use TLS, trusting the public authorities.")] = False
    ca: Annotated[Path | None, Parameter(help="Use TLS, trusting this authority.")] = None
    cert: Annotated[Path | None, Parameter(help="A client certificate, for mutual TLS.")] = None
    key: Annotated[Path | None, Parameter(help="Its private key.")] = None
    server_name: Annotated[
        str | None, Parameter(help="The name on the server's certificate, if it is not HOST.")
    ] = None
    timeout: Annotated[
        float,
        Parameter(
            help="Seconds for each call, with its retries.",
            validator=validators.Number(gt=0, lte=86_400),
        ),
    ] = 30.0

    def open(self) -> Client:
        token = os.environ.get("CROPSTEER_TOKEN")
        if self.token_file:
            token = parse_tokens(self.token_file.read_bytes(), str(self.token_file))[0]
        tls = Tls(self.ca, self.cert, self.key, self.server_name)
        secure = self.tls or tls != Tls()
        return Client(self.server, token=token, tls=tls if secure else None, timeout=self.timeout)


def act(
    *values: str,
    fields: Path | None = None,
    output: Path | None = None,
    policy: str = "",
    field_id: str = "",
    scaled: bool = False,
    sample: bool = False,
    seed: int | None = None,
    as_json: JsonOption = False,
    connection: Connection | None = None,
) -> None:
    """Ask a running server for the day's actions, for one field or for a table of them.

    Parameters
    ----------
    values
        One field, as NAME=VALUE for DVS, LAI, TAGP, TWSO, TWLV, TWST, TWRT, TRA, RD, SM and WWLOW.
        A policy with seasonal caps also needs applied_IRRIGATE, applied_N, applied_P and applied_K.
    fields
        A CSV file with those columns and field_id. The advice comes as CSV, a row for each row.
    output
        Write the advice for --fields to this file.
    policy
        NAME, NAME@VERSION, NAME@ALIAS or builtin:NAME. Without it: the server's default.
    field_id
        The one field's name, which decides whether a canary answers for it.
    scaled
        The observations are scaled to [-1, 1], not in physical units.
    sample
        Draw from the policy, in place of its deterministic action.
    seed
        Sample, with the same draw each time.
    """
    if bool(values) == bool(fields):
        example = " ".join(f"{name}=..." for name in OBSERVATIONS.names)
        raise UserError(f"give either --fields FILE.csv, or one field as {example}")
    if (output and not fields) or (field_id and fields):
        raise UserError("--output goes with --fields, and --field-id with one field's values")
    if fields and output and output.exists() and output.samefile(fields):
        raise UserError("--output would overwrite the file of fields")
    question: dict[str, Any] = {"policy": policy, "scaled": scaled, "sample": sample, "seed": seed}
    with (connection or Connection()).open() as client:
        if fields:
            _act_on_fleet(client, fields, output, as_json, question)
            return
        named = _parse(values)
        advice = client.act(named, applied=_applied(named), field_id=field_id, **question)
    if as_json:
        print_json(asdict(advice) | {"scaled": advice.scaled.tolist()})
    else:
        _show(advice)


def _parse(values: tuple[str, ...]) -> dict[str, float]:
    named = {}
    for value in values:
        heading, _, number = value.partition("=")
        if (name := fleet_files.variable_named(heading)) is None:
            known = [*OBSERVATIONS.names, *(fleet_files.APPLIED + dose for dose in DOSES.names)]
            raise UserError(f"{value!r} should be NAME=VALUE, for one of {', '.join(known)}")
        if name in named:
            raise UserError(f"{name} is given twice")
        try:
            named[name] = float(number)
        except ValueError:
            raise UserError(f"{name} is {number!r}, which is not a number such as 0.5") from None
    return named


def _applied(named: Mapping[str, Any]) -> dict[str, Any] | None:
    given = (dose for dose in DOSES.names if fleet_files.APPLIED + dose in named)
    return {dose: named[fleet_files.APPLIED + dose] for dose in given} or None


def _show(advice: Advice) -> None:
    print(f"{advice.policy}@{advice.version}" if advice.version else advice.policy)
    for name, value in advice.actions.items():
        action = ACTIONS[name]
        left = f", {advice.budget_left[name]:g} left" if name in advice.budget_left else ""
        print(f"  {name:<9}{value:>15,.3f} {action.unit:<9} {action.meaning}{left}")
    if advice.clipped:
        note(f"Beyond the policy's range, and clipped to it: {', '.join(advice.clipped)}")


def _act_on_fleet(
    client: Client, fields: Path, output: Path | None, as_json: bool, question: dict[str, Any]
) -> None:
    columns, ids, lines = fleet_files.read_fleet(fields, question["scaled"])
    advice = client.act_batch(columns, applied=_applied(columns), field_ids=ids, **question)
    with (
        output.open("w", encoding="utf-8", newline="")
        if output
        else nullcontext(sys.stdout) as file
    ):
        if as_json:
            print(json.dumps({"fields": list(fleet_files.records(ids, advice))}), file=file)
        else:
            fleet_files.write_csv(file, ids, advice)
    if advice.errors:
        row = min(advice.errors)
        raise UserError(
            f"{len(advice.errors):,} of {len(lines):,} fields got no advice (see their `error`). "
            f"The first is on line {lines[row]}: {advice.errors[row]}"
        )
