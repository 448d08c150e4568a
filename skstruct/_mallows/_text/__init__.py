"""From text to what the likelihoods read."""
