"""The options of `cropsteer serve`. Each is also a variable, such as CROPSTEER_TOKEN_FILE."""

from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators

from cropsteer.errors import UserError


def _option(name: str, meaning: str, **bounds: Any) -> Parameter:
    validator = validators.Number(**bounds) if bounds else None
    return Parameter(env_var=f"CROPSTEER_{name}", help=meaning, validator=validator)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Settings:
    registry: Annotated[
        str | None,
        _option("REGISTRY", "A folder or URL to follow. Without it: the built-in policies alone."),
    ] = None
    default_policy: Annotated[
        str | None,
        _option(
            "DEFAULT_POLICY",
            "For requests that name none. Without it: the registry's only promoted policy, "
            "or chamber with no registry.",
        ),
    ] = None
    poll_seconds: Annotated[
        float, _option("POLL_SECONDS", "How often to read the registry.", gt=0, lte=86_400)
    ] = 5.0
    host: Annotated[str, _option("HOST", "The address of both ports.")] = "127.0.0.1"
    port: Annotated[int, _option("PORT", "For gRPC. 0 picks one.", gte=0, lt=2**16)] = 50051
    metrics_port: Annotated[
        int, _option("METRICS_PORT", "For /metrics, /livez and /readyz.", gte=0, lt=2**16)
    ] = 9464
    token_file: Annotated[
        Path | None, _option("TOKEN_FILE", "Require one of these bearer tokens, one a line.")
    ] = None
    tls_cert: Annotated[Path | None, _option("TLS_CERT", "The certificate chain, as PEM.")] = None
    tls_key: Annotated[Path | None, _option("TLS_KEY", "Its private key, as PEM.")] = None
    client_ca: Annotated[
        Path | None, _option("CLIENT_CA", "Require a client certificate from this authority.")
    ] = None
    allow_anonymous: Annotated[
        bool, _option("ALLOW_ANONYMOUS", "Off loopback, answer callers with no credentials.")
    ] = False
    max_concurrent_calls: Annotated[
        int, _option("MAX_CONCURRENT_CALLS", "Refuse calls past this many.", gte=1)
    ] = 128
    max_message_mb: Annotated[
        float, _option("MAX_MESSAGE_MB", "Refuse a larger request.", gt=0, lte=1024)
    ] = 4.0
    max_connection_seconds: Annotated[
        float,
        _option(
            "MAX_CONNECTION_SECONDS",
            "Ask clients to reconnect this often, so that new servers get their share.",
            gte=1,
            lte=1_000_000,
        ),
    ] = 300.0
    drain_seconds: Annotated[
        float | None,
        _option(
            "DRAIN_SECONDS",
            "After SIGTERM, go on answering this long while unready. 5, or 0 on loopback.",
            gte=0,
            lte=3600,
        ),
    ] = None
    decision_log: Annotated[
        str | None,
        _option("DECISION_LOG", "Append each field's observation and advice here; - is stdout."),
        Parameter(allow_leading_hyphen=True),
    ] = None

    def __post_init__(self) -> None:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise UserError("--tls-cert and --tls-key go together")
        if self.client_ca and not self.tls_cert:
            raise UserError("--client-ca needs --tls-cert and --tls-key")
        if not (self.on_loopback or self.token_file or self.client_ca or self.allow_anonymous):
            raise UserError(
                f"anyone who can reach {self.host} could call this server: give --token-file or "
                "--client-ca, or else --allow-anonymous"
            )

    @property
    def bare_host(self) -> str:
        return self.host.strip("[]")

    @property
    def on_loopback(self) -> bool:
        try:
            return ip_address(self.bare_host).is_loopback
        except ValueError:
            return self.host == "localhost"
