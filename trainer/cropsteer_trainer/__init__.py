"""Learns policies with SAC, TD3 and DDPG, and exports them to ONNX."""
