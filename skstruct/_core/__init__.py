"""What the three models share: the estimator's contract, chains, randomness and storage."""
