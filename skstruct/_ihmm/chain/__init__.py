"""One Markov chain over states: its variables, moves, search and summary."""
