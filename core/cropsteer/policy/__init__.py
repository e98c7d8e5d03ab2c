"""A policy version: its manifest, its files, and running its graph."""
