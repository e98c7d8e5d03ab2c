"""Serves policies over gRPC."""
