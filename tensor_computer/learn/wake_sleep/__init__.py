"""Training the odds: solve tasks, mine their programs for routines, make up more, and fit the model to them all."""
