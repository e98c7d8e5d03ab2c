"""Runs each call as a coroutine on one thread, straight from gRPC's completion queue.

`grpc.server` hands a call between threads several times and `grpc.aio` wakes its loop through a
socket. Either costs more than the policy does, and neither can refuse a call ahead of those that
are queued. grpcio does not promise that the layer beneath them stays as it is, so no other module
touches it, and the package caps grpcio's version.
"""

import time
from collections import deque
from collections.abc import Callable, Coroutine, Generator
from types import coroutine
from typing import Any

import grpc
from grpc._cython import cygrpc

from cropsteer.errors import UserError
from cropsteer_server.credentials import Credentials
from cropsteer_server.settings import Settings

Task = Coroutine[Any, Any, None]

GRACE_SECONDS = 20
_TICK_SECONDS = 0.02
# Admitting calls and answering them take turns of this length, so that neither starves.
_TURN_SECONDS = 0.01
_STUCK_SECONDS = 60
_OPEN_SLOTS = 64
_STATUS = {code.name: code.value[0] for code in grpc.StatusCode}
_ARRIVAL, _SHUT_DOWN, _TURN, _PAUSE = object(), object(), object(), object()


@coroutine
def wait_turn() -> Generator[Any, Any, None]:
    """Queue for the processor. Whatever does not queue, such as a refusal, goes ahead."""
    yield _TURN


@coroutine
def pause() -> Generator[Any, Any, None]:
    yield _PAUSE


class Call:
    __slots__ = ("_core", "_opened", "_watched", "deadline", "ended", "metadata", "path")

    def __init__(self, arrival: Any) -> None:
        details = arrival.call_details
        self.path: bytes = details.method
        self.deadline: float = details.deadline
        self.metadata: tuple[tuple[str, str], ...] = arrival.invocation_metadata
        #: After `watch`: whether the caller has gone, or the server is stopping.
        self.ended = False
        self._core, self._opened, self._watched = arrival.call, False, False

    @coroutine
    def receive(self) -> Generator[Any, Any, bytes | None]:
        """The next message, or None if there are no more."""
        event = yield self._core, (cygrpc.ReceiveMessageOperation(0),)
        message: bytes | None = event.batch_operations[0].message()
        return message

    @coroutine
    def send(self, message: bytes) -> Generator[Any, Any, None]:
        yield self._core, self._writing(message)

    @coroutine
    def finish(self, status: str, details: str, message: bytes | None) -> Generator[Any, Any, None]:
        operations = self._writing(message)
        operations.append(cygrpc.SendStatusFromServerOperation(None, _STATUS[status], details, 0))
        if not self._watched:
            operations.append(cygrpc.ReceiveCloseOnServerOperation(0))
        yield self._core, operations

    def watch(self) -> None:
        self._watched = True
        self._core.start_server_batch((cygrpc.ReceiveCloseOnServerOperation(0),), self)

    def _writing(self, message: bytes | None) -> list[Any]:
        operations = [] if self._opened else [cygrpc.SendInitialMetadataOperation(None, 0)]
        self._opened = True
        if message is not None:
            operations.append(cygrpc.SendMessageOperation(message, 0))
        return operations


class Transport:
    def __init__(
        self, settings: Settings, credentials: Credentials, answer: Callable[[Call], Task]
    ) -> None:
        self._answer = answer
        self._queue = cygrpc.CompletionQueue()
        self._server = cygrpc.Server(_options(settings), False)
        self._server.register_completion_queue(self._queue)
        host = settings.bare_host
        address = f"[{host}]:{settings.port}" if ":" in host else f"{host}:{settings.port}"
        self.port: int = self._server.add_http2_port(address.encode(), _tls(credentials))
        if not self.port:
            raise UserError(f"cannot listen on {address}: is another server using that --port?")
        self._calls: dict[Task, Call] = {}
        self._waiting: deque[Task] = deque()
        self._paused: list[Task] = []
        self._operations: list[tuple[Task, tuple[Any, Any]]] = []
        self._accepting, self._shut_down = True, False
        self._last_tick = time.monotonic()

    def start(self) -> None:
        self._server.start()
        for _ in range(_OPEN_SLOTS):
            self._server.request_call(self._queue, self._queue, _ARRIVAL)

    def is_turning(self) -> bool:
        return time.monotonic() - self._last_tick < _STUCK_SECONDS

    def run_until(self, done: Callable[[], bool]) -> None:
        while not done():
            self._last_tick = time.monotonic()
            self._run_for(_TICK_SECONDS)
            paused, self._paused = self._paused, []
            for task in paused:
                self._resume(task)
            self._start_operations()

    def stop(self) -> None:
        """Take no more calls, and give those in progress some time to end."""
        self._accepting = False
        self._server.shutdown(self._queue, _SHUT_DOWN)
        for call in self._calls.values():
            call.ended = True
        end = time.monotonic() + GRACE_SECONDS
        self.run_until(lambda: self._shut_down or time.monotonic() > end)
        self._server.cancel_all_calls()
        self.run_until(lambda: self._shut_down and not self._calls)

    def _run_for(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._take_events(0.0 if self._waiting else time.time() + left)
            turn_end = time.monotonic() + _TURN_SECONDS
            while self._waiting and time.monotonic() < turn_end:
                self._resume(self._waiting.popleft())
            self._start_operations()

    def _take_events(self, deadline: float) -> None:
        if self._handle(self._queue.poll(deadline)):
            turn_end = time.monotonic() + _TURN_SECONDS
            while time.monotonic() < turn_end:
                self._start_operations()
                if len(self._calls) < 2 or not self._handle(self._queue.poll(0.0)):
                    return

    def _start_operations(self) -> None:
        """A turn's replies leave together, which saves writes and keeps the caches warm."""
        for task, (core, operations) in self._operations:
            core.start_server_batch(operations, task)
        self._operations.clear()

    def _handle(self, event: Any) -> bool:
        """Act on an event of the queue, and say whether there was one."""
        tag = event.tag
        if tag is None:
            return False
        if tag is _ARRIVAL:
            if self._accepting:
                self._server.request_call(self._queue, self._queue, _ARRIVAL)
            if event.success:
                call = Call(event)
                call.ended = not self._accepting
                self._calls[task := self._answer(call)] = call
                self._resume(task)
        elif tag is _SHUT_DOWN:
            self._shut_down = True
        elif type(tag) is Call:
            tag.ended = True
        else:
            self._resume(tag, event)
        return True

    def _resume(self, task: Task, event: Any = None) -> None:
        try:
            wish = task.send(event)
            if wish is _TURN and len(self._calls) == 1:  # There is nobody to wait for.
                wish = task.send(None)
        except StopIteration:
            del self._calls[task]
            return
        if wish is _TURN:
            self._waiting.append(task)
        elif wish is _PAUSE:
            self._paused.append(task)
        else:
            self._operations.append((task, wish))


def _options(settings: Settings) -> tuple[tuple[bytes, int], ...]:
    options = {
        # By default, a second server would silently share the port.
        "so_reuseport": 0,
        "max_receive_message_length": int(settings.max_message_mb * 2**20),
        "max_connection_age_ms": int(settings.max_connection_seconds * 1000),
        "max_connection_age_grace_ms": GRACE_SECONDS * 1000,
        # By default, a client is cut off if it sends keepalives within five minutes of each other.
        "keepalive_permit_without_calls": 1,
        "http2.min_ping_interval_without_data_ms": 10_000,
        # Past these, gRPC would cancel a burst of calls before we could tell them why.
        "server.max_pending_requests": 20_000,
        "server.max_pending_requests_hard_limit": 20_000,
        "enable_channelz": 0,
    }
    return tuple((f"grpc.{name}".encode(), value) for name, value in options.items())


def _tls(credentials: Credentials) -> Any:
    in_use = credentials.certificates
    if in_use is None:
        return None

    def configuration() -> Any:
        assert in_use
        return grpc.ssl_server_certificate_configuration(
            [(in_use.key, in_use.chain)], in_use.client_ca
        )

    def at_handshake() -> Any:
        nonlocal in_use
        if credentials.certificates is in_use:
            return None
        in_use = credentials.certificates
        return configuration()

    mutual = in_use.client_ca is not None
    return grpc.dynamic_ssl_server_credentials(configuration(), at_handshake, mutual)._credentials
