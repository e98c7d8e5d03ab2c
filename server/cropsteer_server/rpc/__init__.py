"""The gRPC services, and the loop that runs their calls."""
