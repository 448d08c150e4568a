"""What a unit says about its topic."""
