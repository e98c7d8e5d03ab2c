"""Seasons and scores, drawn and written out for people."""
