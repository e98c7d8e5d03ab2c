import os

from cropsteer_server.settings import Settings


def serve(*, settings: Settings | None = None) -> None:
    """Serve policies over gRPC, and follow the registry's champions."""
    # Both are read at import. gRPC's own log lines are not JSON, and BLAS would start idle threads.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from cropsteer_server.server import run

    run(settings or Settings())
