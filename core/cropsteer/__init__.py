"""What every part of cropsteer shares: variables, policies, the registry and the client."""
