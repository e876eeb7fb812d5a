"""Loops, branches and array access as instruction templates, their lowering, and pseudocode."""
