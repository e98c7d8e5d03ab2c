"""Runs a round of the service, and reports it whether or not it went well."""

import time
from collections.abc import Sequence

from cropsteer.errors import UserError
from cropsteer_evaluator.metrics import run_metrics, score_metrics, state_metrics
from cropsteer_evaluator.outlets import MetricsPage, Pushgateway
from cropsteer_evaluator.service import OUTAGES, Round, Service


def reported_round(
    service: Service, outlets: Sequence[Pushgateway | MetricsPage]
) -> tuple[Round | None, list[str]]:
    """The round, if it reached its end, and what went wrong with the registry or an outlet."""
    started, done, faults = time.monotonic(), None, []
    try:
        done = service.run_round()
    except (UserError, *OUTAGES) as error:
        faults.append(str(error) or repr(error))
    seconds = time.monotonic() - started
    for outlet in outlets:
        try:
            if done:  # Otherwise the last good scores stay.
                outlet.set_scores([*score_metrics(done.standings), *state_metrics(done.standings)])
            outlet.update_status(run_metrics(seconds, bool(done), len(done.failed) if done else 0))
        except UserError as error:
            faults.append(str(error))
    return done, faults
