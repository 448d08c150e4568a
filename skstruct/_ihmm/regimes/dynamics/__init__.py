"""Regimes by a density of the readings: in each, a heavy-tailed regression on time or the past."""
