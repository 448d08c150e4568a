"""What is unusual: single steps, stretches, and data unlike all that the model has seen."""
