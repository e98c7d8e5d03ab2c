"""The messages of the gRPC API, which proto/generate.sh writes."""
