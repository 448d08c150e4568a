"""From X to the steps that a family reads."""
