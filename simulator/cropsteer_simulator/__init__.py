"""Wheat seasons on real PCSE or on a compiled engine that gives the same answers."""
