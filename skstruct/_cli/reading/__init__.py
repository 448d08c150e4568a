"""From files as people save them to samples, or to a message that names the cure."""
