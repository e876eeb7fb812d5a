"""Filling the holes of a sketch exactly, where the chains could only guess.

Where a typed hole is the only hole and is in no loop, Z3 works out the value that each example needs there, and the
tree search looks for an expression that has those values. Examples that allow several values are only used to check.
"""
