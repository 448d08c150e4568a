"""The moves of the chain. Each leaves the posterior as it is."""
