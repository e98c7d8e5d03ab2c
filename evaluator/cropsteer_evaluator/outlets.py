"""Where metrics go: to a Pushgateway, or to whoever scrapes /metrics."""

import time
from base64 import b64encode
from collections.abc import Callable, Iterable
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit

from prometheus_client import push_to_gateway, pushadd_to_gateway, start_http_server
from prometheus_client.core import Metric
from prometheus_client.exposition import default_handler

from cropsteer.errors import UserError
from cropsteer_evaluator.metrics import Metrics

_TIMEOUT_SECONDS = 10
_PAUSES_SECONDS = (0.5, 2.0)


class Pushgateway:
    """It never forgets a group, so the groups are few and fixed."""

    def __init__(self, url: str, job: str) -> None:
        try:
            parts = urlsplit(url if "://" in url else f"http://{url}")
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or not job:
            raise UserError("--pushgateway takes a URL such as http://HOST:9091, and --job a name")
        account, _, host = parts.netloc.rpartition("@")
        self._url, self._job = parts._replace(netloc=host).geturl(), job
        token = b64encode(unquote(account).encode()).decode()
        self._headers = [("Authorization", f"Basic {token}")] if account else []

    def set_scores(self, families: Iterable[Metric]) -> None:
        self._push(push_to_gateway, {"part": "scores"}, families)

    def update_status(self, families: Iterable[Metric]) -> None:
        self._push(pushadd_to_gateway, {"part": "status"}, families)

    def set_manual_score(self, policy: str, families: Iterable[Metric]) -> None:
        self._push(push_to_gateway, {"part": "manual", "policy": policy}, families)

    def _push(
        self, send: Callable[..., None], group: dict[str, str], families: Iterable[Metric]
    ) -> None:
        metrics = Metrics(list(families))
        for pause in (*_PAUSES_SECONDS, None):
            try:
                send(self._url, self._job, metrics, group, _TIMEOUT_SECONDS, self._handler)
                return
            except (OSError, HTTPException) as error:
                cause, lasting = str(error), False
                if isinstance(error, HTTPError):  # The gateway explains a refusal in the body.
                    cause += f": {error.read(300).decode(errors='replace').strip()}"
                    lasting = error.code < 500 and error.code != 429
                if lasting or pause is None:
                    raise UserError(f"cannot push to {self._url}: {cause}") from None
                time.sleep(pause)

    def _handler(self, headers: list[tuple[str, str]], **request: Any) -> Callable[[], None]:
        return default_handler(headers=[*headers, *self._headers], **request)


class MetricsPage:
    def __init__(self, host: str, port: int) -> None:
        self._scores: list[Metric] = []
        self._status: dict[str, Metric] = {}
        self._shown = Metrics()
        try:
            self.port = start_http_server(port, host, self._shown)[0].server_port
        except OSError as error:
            raise UserError(f"cannot serve metrics on {host}:{port}: {error}") from None

    def set_scores(self, families: Iterable[Metric]) -> None:
        self._scores = list(families)
        self.update_status([])

    def update_status(self, families: Iterable[Metric]) -> None:
        self._status |= {family.name: family for family in families}
        self._shown.families = [*self._scores, *self._status.values()]
