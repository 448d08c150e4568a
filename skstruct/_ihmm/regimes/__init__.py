"""Regimes that last: of a level, a trend or a pattern."""
