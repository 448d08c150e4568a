"""The MCMC moves. Each leaves the posterior unchanged."""
