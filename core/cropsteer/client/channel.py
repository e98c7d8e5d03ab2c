"""A channel that retries what is worth retrying."""

import json
from dataclasses import dataclass
from pathlib import Path

import grpc

from cropsteer.errors import UserError
from cropsteer.v1.packing import SERVICE

_RETRIES = {
    "maxAttempts": 5,  # The most that gRPC allows.
    "initialBackoff": "0.2s",
    "maxBackoff": "2s",
    "backoffMultiplier": 2,
    # gRPC cancels a call that reaches a server in the instant when it stops.
    "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "CANCELLED"],
}
_OPTIONS = {
    "grpc.service_config": json.dumps(
        {"methodConfig": [{"name": [{"service": SERVICE}], "retryPolicy": _RETRIES}]}
    ),
    # By default, a request over 256 kB is never retried.
    "grpc.per_rpc_retry_buffer_size": 16 * 2**20,
    # By default, a server that has been away for long is tried only every two minutes.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
}


@dataclass(frozen=True)
class Tls:
    """PEM files. Without `ca`, the public authorities are trusted."""

    ca: Path | str | None = None
    cert: Path | str | None = None
    key: Path | str | None = None
    #: The name on the server's certificate, if it is not the one in the address.
    server_name: str | None = None


def open_channel(address: str, tls: Tls | None) -> grpc.Channel:
    if address.startswith(("http://", "https://", "grpc://", "grpcs://")):
        raise UserError(f"give the server as HOST:PORT, without {address.partition('//')[0]}//")
    options = list(_OPTIONS.items())
    if tls is None:
        return grpc.insecure_channel(address, options)
    if bool(tls.cert) != bool(tls.key):
        raise UserError("a client certificate and its key go together")
    if tls.server_name:
        options.append(("grpc.ssl_target_name_override", tls.server_name))
    files = (Path(file).read_bytes() if file else None for file in (tls.ca, tls.key, tls.cert))
    return grpc.secure_channel(address, grpc.ssl_channel_credentials(*files), options)
