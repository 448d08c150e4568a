"""What users pass, turned into flat arrays. The estimators and the command share it."""
