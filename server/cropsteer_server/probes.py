"""/livez, /readyz and /metrics over plain HTTP, on threads that no gRPC load queues behind."""

import socket
from collections.abc import Callable, Mapping
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from socketserver import TCPServer
from threading import Thread
from typing import Any

from prometheus_client import CollectorRegistry, MetricsHandler

from cropsteer.errors import UserError


def serve_probes(
    host: str, port: int, metrics: CollectorRegistry, probes: Mapping[str, Callable[[], bool]]
) -> int:
    """Start serving, and return the port."""

    class Handler(MetricsHandler):
        registry = metrics
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                super().do_GET()
            elif path not in probes:
                self.send_error(HTTPStatus.NOT_FOUND)
            elif not probes[path]():
                self.send_error(HTTPStatus.SERVICE_UNAVAILABLE)
            else:
                self.send_response(HTTPStatus.OK)
                self.end_headers()
                self.wfile.write(b"ok\n")

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        request_queue_size = 64
        # HTTPServer's would look the host up in DNS, which can take seconds.
        server_bind = TCPServer.server_bind

        def handle_error(self, *_: Any) -> None:
            """A prober that hangs up early is not worth a traceback."""

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise UserError(f"cannot use --metrics-port {port} on {host}: {error.strerror}") from None
    Thread(target=server.serve_forever, daemon=True).start()
    return server.server_address[1]
