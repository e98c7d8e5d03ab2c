"""The decision log: a line of JSON for each field that got advice."""

import json
import logging
import sys
from datetime import UTC, datetime
from logging.handlers import WatchedFileHandler

from cropsteer.variables import ACTIONS, DOSES, OBSERVATIONS
from cropsteer_server.advice.fields import Advice, Fields
from cropsteer_server.advice.version import Version

FORMAT_VERSION = 1
log = logging.getLogger(__name__)


class DecisionLog:
    """Appends to a file, which is opened again once it has been rotated, or to "-" for stdout."""

    def __init__(self, target: str) -> None:
        self._handler = (
            logging.StreamHandler(sys.stdout)
            if target == "-"
            else WatchedFileHandler(target, encoding="utf-8")
        )
        self._handler.handleError = self._report  # type: ignore[method-assign]

    def write(self, version: Version, fields: Fields, advice: Advice) -> None:
        common = {
            "format_version": FORMAT_VERSION,
            "time": datetime.now(UTC).isoformat(),
            "policy": version.name,
            "version": version.number,
            "sampled": fields.noise is not None,
        }
        observed = "scaled_observation" if fields.scaled else "observation"
        controlled = version.manifest.scenario.actions
        totals = (
            fields.applied.tolist() if version.needs_totals and fields.applied is not None else []
        )
        lines = []
        for row, (observation, actions) in enumerate(
            zip(fields.observations.tolist(), advice.physical.tolist(), strict=True)
        ):
            if row in advice.faults:
                continue
            entry = {
                **common,
                "field_id": fields.ids[row] if fields.ids else "",
                observed: dict(zip(OBSERVATIONS.names, observation, strict=True)),
                "actions": {
                    n: a for n, a in zip(ACTIONS.names, actions, strict=True) if n in controlled
                },
            }
            if totals:
                doses = zip(DOSES.names, totals[row], strict=True)
                entry["applied"] = {name: total for name, total in doses if name in controlled}
            lines.append(json.dumps(entry))
        if lines:
            record = logging.makeLogRecord({"msg": "\n".join(lines)})
            try:
                self._handler.handle(record)
            except OSError:  # The file could not be opened again.
                self._report(record)

    def _report(self, record: logging.LogRecord) -> None:
        log.error("cannot write the decision log", extra={"data": {"cause": str(sys.exception())}})
