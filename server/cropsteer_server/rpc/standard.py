"""gRPC's own health and reflection services."""

from collections.abc import Callable, Iterable

from grpc_health.v1.health import SERVICE_NAME as HEALTH
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_reflection.v1alpha.reflection import SERVICE_NAME as REFLECTION
from grpc_reflection.v1alpha.reflection import ReflectionServicer
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest

from cropsteer_server.advice.refusals import Unavailable, Unknown
from cropsteer_server.rpc.dispatch import Context, Method, decode
from cropsteer_server.rpc.transport import pause

# It has the same messages as v1alpha, which is all that grpcio ships.
_REFLECTION_V1 = "grpc.reflection.v1.ServerReflection"


def standard_methods(others: Iterable[Method], ready: Callable[[], bool]) -> list[Method]:
    services = {HEALTH, REFLECTION, *(method.service for method in others)}
    reflection = ReflectionServicer(services)

    def health(request: HealthCheckRequest) -> HealthCheckResponse:
        if request.service and request.service not in services:
            return HealthCheckResponse(status="SERVICE_UNKNOWN")
        return HealthCheckResponse(status="SERVING" if ready() else "NOT_SERVING")

    async def check(request: HealthCheckRequest, _: Context) -> HealthCheckResponse:
        if (reply := health(request)).status == HealthCheckResponse.SERVICE_UNKNOWN:
            raise Unknown("this server has no such service")
        return reply

    async def watch(request: HealthCheckRequest, context: Context) -> None:
        call, told = context.call, None
        call.watch()
        while True:
            if (now := health(request)) != told:
                await call.send((told := now).SerializeToString())
            elif call.ended:
                raise Unavailable("the server is stopping")
            else:
                await pause()

    async def reflect(request: ServerReflectionRequest, context: Context) -> None:
        while True:
            (reply,) = reflection.ServerReflectionInfo([request], None)
            await context.call.send(reply.SerializeToString())
            if (content := await context.call.receive()) is None:
                return
            request = decode(ServerReflectionRequest, content)

    return [
        Method(HEALTH, "Check", HealthCheckRequest, check, "health", needs_token=False),
        Method(HEALTH, "Watch", HealthCheckRequest, watch, "watch", needs_token=False),
        *(
            Method(service, "ServerReflectionInfo", ServerReflectionRequest, reflect, "reflection")
            for service in (REFLECTION, _REFLECTION_V1)
        ),
    ]
