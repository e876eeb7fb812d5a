"""A tracing compiler: soft code becomes a circuit on single numbers, which runs and differentiates on a CPU or GPU."""
