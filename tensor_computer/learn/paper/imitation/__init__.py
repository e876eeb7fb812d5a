"""Imitation: a row learned from the traces of a reference program."""
