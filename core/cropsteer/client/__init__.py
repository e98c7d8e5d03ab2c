"""A client of `cropsteer serve`. It needs only grpcio, protobuf and NumPy."""

from cropsteer.client.advice import Advice, FleetAdvice
from cropsteer.client.channel import Tls
from cropsteer.client.client import CallError, Client

__all__ = ["Advice", "CallError", "Client", "FleetAdvice", "Tls"]
