"""What a state emits. `family` says what the rest of the model asks of each kind."""
