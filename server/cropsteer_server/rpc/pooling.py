"""Calls for one field that wait at the same time share a run of the graph. None waits for more."""

from contextlib import suppress
from dataclasses import dataclass, field

from cropsteer_server.advice.adviser import Adviser
from cropsteer_server.advice.fields import Advice, Fields
from cropsteer_server.advice.refusals import Refusal
from cropsteer_server.advice.version import Version
from cropsteer_server.rpc.dispatch import Context
from cropsteer_server.rpc.transport import wait_turn


@dataclass(slots=True)
class _Group:
    questions: list[Fields] = field(default_factory=list)
    advice: Advice | None = None


class Pool:
    def __init__(self, adviser: Adviser) -> None:
        self._adviser = adviser
        self._open: dict[tuple[Version, bool, bool, bool], _Group] = {}

    async def advise(self, version: Version, fields: Fields, context: Context) -> Advice:
        """What `Adviser.advise_all` gives."""
        if context.crowded and version.keeps_rows_apart and len(fields.observations) == 1:
            kind = version, fields.scaled, fields.applied is None, fields.noise is None
            if (group := self._open.get(kind)) is None:
                group = self._open[kind] = _Group()
            row = len(group.questions)
            group.questions.append(fields)
            await wait_turn()  # Meanwhile the calls ahead in the queue join.
            if self._open.get(kind) is group:
                del self._open[kind]
                # One caller's values may break the graph. Each then asks again, alone.
                with suppress(Refusal):
                    group.advice = self._adviser.advise_together(version, group.questions)
            if group.advice:
                return group.advice.only(row)
        return self._adviser.advise_all(version, fields)
