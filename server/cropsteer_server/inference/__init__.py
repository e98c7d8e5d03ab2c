"""The messages of the Open Inference Protocol, which proto/generate.sh writes."""
