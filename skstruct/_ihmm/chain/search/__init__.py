"""Starts, and the burn-in's search for the set of states. None of this is MCMC."""
