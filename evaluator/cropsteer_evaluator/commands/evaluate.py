"""`cropsteer evaluate`: one policy now, or every new version, once or for ever."""

import signal
import sys
import time
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter, validators

from cropsteer.cli.options import (
    DEFAULT_REGISTRY,
    DEFAULT_SCENARIO,
    EngineOption,
    JsonOption,
    RegistryOption,
    SeedOption,
    WeatherOption,
)
from cropsteer.cli.output import note, print_json
from cropsteer.errors import UserError
from cropsteer_evaluator.commands.options import BaselinesOption, EpisodesOption
from cropsteer_evaluator.settings import Mode, Settings, start_evaluator

if TYPE_CHECKING:
    from cropsteer_evaluator.outlets import Pushgateway
    from cropsteer_evaluator.service import Service


def _variable(name: str, **limits: Any) -> Parameter:
    validator = validators.Number(**limits) if limits else None
    return Parameter(env_var=f"CROPSTEER_{name}", validator=validator)


def evaluate(
    reference: str | None = None,
    *,
    new: bool = False,
    promote: Annotated[bool, _variable("PROMOTE")] = False,
    mode: Annotated[Mode, _variable("MODE")] = "deterministic",
    retry_failed: bool = False,
    watch: bool = False,
    interval: Annotated[float, _variable("INTERVAL", gt=0, lte=86400)] = 60,
    host: Annotated[str, _variable("HOST")] = "127.0.0.1",
    metrics_port: Annotated[int, _variable("METRICS_PORT", gte=0, lte=65535)] = 9465,
    episodes: EpisodesOption = 1000,
    seed: Annotated[SeedOption, Parameter(env_var="CROPSTEER_SEED")] = 0,
    engine: Annotated[EngineOption, Parameter(env_var="CROPSTEER_ENGINE")] = "fast",
    baselines: BaselinesOption = None,
    workers: Annotated[int | None, _variable("WORKERS", gte=1, lte=1024)] = None,
    scheduler: Annotated[str | None, _variable("SCHEDULER")] = None,
    weather: WeatherOption = None,
    registry: RegistryOption = DEFAULT_REGISTRY,
    pushgateway: Annotated[str | None, _variable("PUSHGATEWAY")] = None,
    job: Annotated[str, _variable("JOB")] = "cropsteer",
    json: JsonOption = False,
) -> None:
    """Play a policy's episodes, check them on PCSE, and report the profit.

    Parameters
    ----------
    reference
        NAME, NAME@VERSION, NAME@ALIAS or builtin:SCENARIO. Nothing is stored.
    new
        Score and store every version that has no result, each on its own weather.
    promote
        With --new: make a version the champion if it is surely better.
    mode
        What --promote compares: noisy if your farms send a seed with their calls.
    retry_failed
        With --new: try again the versions that failed.
    watch
        Repeat --new for ever, and serve /metrics.
    interval
        Seconds between the rounds of --watch.
    host
        Where --watch serves /metrics.
    metrics_port
        The port of /metrics.
    workers
        Cores to use. By default, all.
    scheduler
        With --engine pcse: the address of a Dask scheduler.
    pushgateway
        The URL of a Prometheus Pushgateway.
    job
        The job label. Give each registry that shares a gateway its own.
    """
    new = new or watch
    if bool(reference) == new:
        raise UserError(f"give either a policy, such as builtin:{DEFAULT_SCENARIO}, or --new")
    if (promote or retry_failed) and not new:
        raise UserError("--promote and --retry-failed go with --new")
    if scheduler and engine != "pcse":
        raise UserError("--scheduler goes with --engine pcse")
    settings = Settings(episodes, seed, engine, workers, scheduler or None, weather, baselines)
    gateway = None
    if pushgateway:
        from cropsteer_evaluator.outlets import Pushgateway

        gateway = Pushgateway(pushgateway, job)
    if reference:
        return _evaluate_one(reference, registry, settings, gateway, json)

    from cropsteer.registry import Registry
    from cropsteer_evaluator.service import Service

    service = Service(Registry(registry), settings, mode if promote else None, retry_failed)
    if watch:
        return _watch(service, gateway, host, metrics_port, interval)
    return _evaluate_new(service, gateway, json)


def _evaluate_one(
    reference: str, registry: str, settings: Settings, gateway: "Pushgateway | None", json: bool
) -> None:
    with start_evaluator(settings) as evaluator:
        from cropsteer.cli.scores import describe
        from cropsteer.registry import Registry
        from cropsteer.registry.standing import Standing
        from cropsteer_simulator.task import task_of

        policy = Registry(registry).resolve(reference)
        task = task_of(policy.bundle, settings.weather)
        for remark in task.notes if settings.weather else ():
            note(remark)
        result = evaluator.evaluate(policy.bundle, task)
        if json:
            figures = result.model_dump(mode="json", exclude={"profits"})
            print_json({"policy": policy.name, "version": policy.version, **figures})
        else:
            print(describe(policy.label, result))
    if gateway:
        from cropsteer_evaluator.metrics import score_metrics

        standing = Standing(policy.name, policy.version, evaluation=result)
        gateway.set_manual_score(policy.name, score_metrics([standing]))


def _evaluate_new(service: "Service", gateway: "Pushgateway | None", json: bool) -> None:
    from cropsteer.cli.scores import standing_summary, standings_table
    from cropsteer_evaluator.rounds import reported_round

    done, faults = reported_round(service, [gateway] if gateway else [])
    if done and json:
        versions = list(map(standing_summary, done.standings))
        work = {"scored": done.scored, "decisions": done.decisions, "failed": done.failed}
        print_json({**work, "versions": versions})
    elif done:
        print(standings_table(done.standings))
    if done and done.failed:
        faults.append(f"{len(done.failed)} failed, as shown above")
    if faults:
        raise UserError("; ".join(faults))


def _watch(
    service: "Service", gateway: "Pushgateway | None", host: str, port: int, interval: float
) -> None:
    from cropsteer_evaluator.outlets import MetricsPage
    from cropsteer_evaluator.rounds import reported_round

    page = MetricsPage(host, port)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    note(f"Watching {service.registry.location}; metrics at http://{host}:{page.port}/metrics")
    while True:
        for fault in reported_round(service, [page, gateway] if gateway else [page])[1]:
            note(fault)
        time.sleep(interval)
