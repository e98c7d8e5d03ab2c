"""Tokens and certificates. Their files are read again as they change."""

import logging
import ssl
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from cropsteer.errors import UserError
from cropsteer.tokens import parse_tokens
from cropsteer_server.advice.refusals import Unauthenticated
from cropsteer_server.settings import Settings

log = logging.getLogger(__name__)


class Certificates(NamedTuple):
    key: bytes
    chain: bytes
    client_ca: bytes | None


class Credentials:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._token_digests: frozenset[bytes] | None = None
        self.certificates: Certificates | None = None
        self._faults: list[str] = []
        self._read_tokens()
        self._read_certificates()

    @property
    def needs_token(self) -> bool:
        return self._token_digests is not None

    @property
    def stale(self) -> bool:
        return bool(self._faults)

    def check_token(self, metadata: Iterable[tuple[str, str]]) -> None:
        scheme, _, token = dict(metadata).get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthenticated("send the metadata `authorization: Bearer TOKEN`")
        if _digest(token.strip()) not in (self._token_digests or ()):
            raise Unauthenticated("the token is not valid")

    def refresh(self) -> None:
        """A file that is unusable, as halfway through a rotation, leaves the old one in force."""
        faults = []
        for read in (self._read_tokens, self._read_certificates):
            try:
                read()
            except (UserError, OSError) as error:
                faults.append(str(error))
        if faults and faults != self._faults:
            log.error("keeping the old credentials", extra={"data": {"cause": "; ".join(faults)}})
        self._faults = faults

    def _read_tokens(self) -> None:
        if file := self._settings.token_file:
            digests = frozenset(map(_digest, parse_tokens(file.read_bytes(), str(file))))
            if digests != self._token_digests:
                log.info("read the tokens", extra={"data": {"count": len(digests)}})
            self._token_digests = digests

    def _read_certificates(self) -> None:
        key, chain, ca = self._settings.tls_key, self._settings.tls_cert, self._settings.client_ca
        if not (key and chain):
            return

        def read() -> Certificates:
            return Certificates(
                key.read_bytes(), chain.read_bytes(), ca.read_bytes() if ca else None
            )

        if (found := read()) != self.certificates:
            _verify(key, chain, ca)
            if read() == found:  # Otherwise it was other files that were verified.
                self.certificates = found
                log.info("read the certificates")
            else:
                self._read_certificates()


def _digest(token: str) -> bytes:
    """Tokens are compared as digests, so that timing tells nothing about them."""
    return sha256(token.encode()).digest()


def _verify(key: Path, chain: Path, client_ca: Path | None) -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(chain, key, password="")
    except ssl.SSLError:
        raise UserError(f"{chain} and {key} are not a PEM certificate and its plain key") from None
    try:
        if client_ca:
            context.load_verify_locations(client_ca)
    except ssl.SSLError:
        raise UserError(f"{client_ca} holds no PEM certificate") from None
