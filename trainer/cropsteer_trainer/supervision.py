"""Watches over a run: its progress bar, log and checkpoints, and the signals that end it."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from cropsteer.cli.output import note, progress_bar
from cropsteer_trainer.learning import Observer
from cropsteer_trainer.loop import Run

_SAVE_EVERY = 30.0  # s
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def supervised(run: Run, folder: Path, save: Callable[[], None]) -> Iterator[Observer]:
    received: list[int] = []
    handlers = [signal.signal(one, lambda got, _: received.append(got)) for one in _STOP_SIGNALS]
    logged, saved = len(run.curve), time.monotonic()
    # Scores that a killed run logged after its last checkpoint are about to come again.
    writer = SummaryWriter(str(folder), purge_step=run.steps + 1 if run.steps else None)

    def log() -> None:
        nonlocal logged
        for steps, score in run.curve[logged:]:
            scalars = {"score": score, "best_score": run.best_score, "critic_loss": run.critic_loss}
            for name, value in scalars.items():
                writer.add_scalar(name, value, steps)
        logged = len(run.curve)

    def observe(phase: str, done: float) -> None:
        nonlocal saved
        best = f", best {run.best_score:,.0f}" if run.curve else ""
        progress.update(bar, description=phase + best, completed=done)
        log()
        if received or time.monotonic() - saved > _SAVE_EVERY:
            save()
            saved = time.monotonic()
            if progress.disable:
                note(f"{phase}: {done:.0%}{best}")
        if received:
            note(f"Stopped, and saved in {folder}. Add --resume to carry on.")
            raise SystemExit(128 + received[0])

    try:
        with closing(writer), progress_bar() as progress:
            bar = progress.add_task("Starting", total=1)
            yield observe
            log()
            save()
    finally:
        for one, handler in zip(_STOP_SIGNALS, handlers, strict=True):
            signal.signal(one, handler)
