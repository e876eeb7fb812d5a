"""Solvers, which get a program's constants from linear algebra where a search would have to guess them."""
