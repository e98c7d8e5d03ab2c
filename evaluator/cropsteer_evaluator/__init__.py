"""Scores policies, reports the scores and promotes the better policy."""
