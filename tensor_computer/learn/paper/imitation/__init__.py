"""Imitation: a program learned from the traces of a reference."""
