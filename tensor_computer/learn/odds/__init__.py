"""The learned odds that order a search: a small model that reads examples, run with NumPy alone."""
