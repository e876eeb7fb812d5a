"""The machine's GPU, which torch executes."""
