"""One density of the readings, fitted to the states that any emission found."""
