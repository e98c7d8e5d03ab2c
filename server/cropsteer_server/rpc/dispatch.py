"""What every call goes through: token, limits, decoding, its handler, its status and metrics."""

import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError, Message

from cropsteer_server.advice.catalogue import Catalogue
from cropsteer_server.advice.refusals import (
    Expired,
    Invalid,
    Refusal,
    TooMuch,
    Unavailable,
    Unimplemented,
)
from cropsteer_server.advice.routes import Route
from cropsteer_server.credentials import Credentials
from cropsteer_server.metrics import Metrics
from cropsteer_server.rpc.transport import Call, pause, wait_turn
from cropsteer_server.settings import Settings

_LOADING_SECONDS = 10
# Clients drop a reply whose trailers pass 8 kB, and a character can take 12 bytes there.
_LONGEST_DETAILS = 600
_LARGEST_MESSAGES_QUEUED = 8
log = logging.getLogger(__name__)


class Context:
    """A handler's view of its call."""

    __slots__ = ("_catalogue", "call", "crowded", "policy")

    def __init__(self, call: Call, catalogue: Catalogue) -> None:
        self.call, self._catalogue, self.policy = call, catalogue, ""
        #: Whether other calls were in progress when this one's turn came.
        self.crowded = False

    async def route(self, reference: str) -> Route:
        route = self._catalogue.route(reference)
        if not isinstance(route, Route):
            patience = min(time.time() + _LOADING_SECONDS, self.call.deadline)
            while not route.done():
                if time.time() > patience:
                    raise Unavailable("that version is still being fetched")
                await pause()
            route = route.result()
        self.policy = route.main.name
        return route


class Method(NamedTuple):
    service: str
    name: str
    request: type[Message]
    #: Gives the reply, or None if it has sent its replies itself.
    handler: Callable[[Any, Context], Awaitable[Message | None]]
    #: Calls of one lane share a limit. Only those of the main lane, "", queue for their turn.
    lane: str = ""
    needs_token: bool = True


class Dispatcher:
    def __init__(
        self,
        methods: Iterable[Method],
        catalogue: Catalogue,
        credentials: Credentials,
        metrics: Metrics,
        settings: Settings,
    ) -> None:
        self._methods = {f"/{it.service}/{it.name}".encode(): it for it in methods}
        self._catalogue, self._credentials, self._metrics = catalogue, credentials, metrics
        self._needs_token = credentials.needs_token
        self._most_calls = settings.max_concurrent_calls
        self._most_bytes = _LARGEST_MESSAGES_QUEUED * settings.max_message_mb * 2**20
        self._calls: Counter[str] = Counter()
        self._queued_bytes = 0

    async def answer(self, call: Call) -> None:
        start, context = time.perf_counter(), Context(call, self._catalogue)
        method = self._methods.get(call.path)
        lane, reply, status, details = None, None, "OK", ""
        try:
            if method is None:
                raise Unimplemented("this server has no such method")
            if self._needs_token and method.needs_token:
                self._credentials.check_token(call.metadata)
            if self._calls[method.lane] >= self._most_calls:
                raise TooMuch(f"the server is at its limit of {self._most_calls} calls: try again")
            self._calls[lane := method.lane] += 1
            reply = await self._reply(method, context)
        except Refusal as refusal:
            status, details = refusal.code, str(refusal)[:_LONGEST_DETAILS]
        except Exception:
            log.exception("a call failed", extra={"data": {"method": method and method.name}})
            status, details = "INTERNAL", "the server failed: see its log"
        name = method.name if method else "unknown"
        self._metrics.count_call(name, context.policy, status, time.perf_counter() - start)
        await call.finish(status, details, reply)
        if lane is not None:
            self._calls[lane] -= 1

    async def _reply(self, method: Method, context: Context) -> bytes | None:
        if (content := await context.call.receive()) is None:
            # gRPC itself has told the caller, if the message was too large or was cancelled.
            raise Invalid("no request arrived")
        if not method.lane:
            if self._queued_bytes > self._most_bytes:
                raise TooMuch("the server has too many large requests queued: try again")
            self._queued_bytes += len(content)
            await wait_turn()
            self._queued_bytes -= len(content)
            context.crowded = self._calls[method.lane] > 1
            if time.time() > context.call.deadline:
                raise Expired("the deadline passed while the call was queued")
        reply = await method.handler(decode(method.request, content), context)
        return None if reply is None else reply.SerializeToString()


def decode(kind: type[Message], content: bytes) -> Any:
    try:
        return kind.FromString(content)
    except DecodeError:
        raise Invalid(f"the request is not a {kind.DESCRIPTOR.full_name}") from None
