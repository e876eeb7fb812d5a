"""The machine as a layer of a network: the exact distribution of what a program returns, and its gradient."""
