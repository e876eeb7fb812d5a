"""Search for programs that Python scores: on episodes, recordings or a GPU."""
