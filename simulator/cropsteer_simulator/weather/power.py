"""Downloads a site's daily weather from NASA POWER (https://power.larc.nasa.gov/docs/)."""

import os
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from cropsteer.errors import UserError
from cropsteer_simulator.weather.files import read_weather

FIRST_YEAR = 1984  # of POWER's radiation record
_ADDRESS = "https://power.larc.nasa.gov/api/temporal/daily/point"
_PARAMETERS = "ALLSKY_SFC_SW_DWN,T2M,T2M_MIN,T2M_MAX,T2MDEW,WS2M,PRECTOTCORR"
_TIMEOUTS = (10, 180)  # s, to connect and to answer
_RETRY = Retry(
    total=3,
    connect=0,
    backoff_factor=1,
    status_forcelist=(429, 502, 503, 504),
    raise_on_status=False,
    respect_retry_after_header=False,
)


def download(latitude: float, longitude: float, years: range, path: Path) -> None:
    """Save the years as POWER's own CSV file. `path` appears only once it is whole and readable."""
    query = {
        "parameters": _PARAMETERS,
        "community": "AG",
        "latitude": str(latitude),
        "longitude": str(longitude),
        "start": f"{years[0]}0101",
        "end": min(f"{years[-1]}1231", f"{date.today():%Y%m%d}"),
        "format": "CSV",
        "time-standard": "LST",
    }
    address = os.environ.get("CROPSTEER_POWER_URL") or _ADDRESS
    with TemporaryDirectory(dir=path.parent) as folder, requests.Session() as session:
        session.mount(address, HTTPAdapter(max_retries=_RETRY))
        try:
            reply = session.get(address, params=query, timeout=_TIMEOUTS)
        except requests.RequestException as error:
            why = type(error).__name__
            raise UserError(f"NASA POWER cannot be reached at {address} ({why})") from None
        if not reply.ok:
            raise UserError(f"NASA POWER answered {reply.status_code}: {_complaint(reply)}")
        draft = Path(folder, "reply.csv")
        draft.write_bytes(reply.content)
        try:
            read_weather(draft)
        except UserError as error:
            why = str(error).removeprefix(f"{draft}: ")
            raise UserError(f"NASA POWER's answer is no usable weather: {why}") from None
        draft.replace(path)


def _complaint(reply: requests.Response) -> str:
    """POWER's own checks answer with `messages`, and those of its web framework with `detail`."""
    try:
        body = reply.json()
        return " ".join(body.get("messages") or [fault["msg"] for fault in body["detail"]])
    except (AttributeError, KeyError, TypeError, ValueError):
        return " ".join(reply.text.split())[:200] or reply.reason
