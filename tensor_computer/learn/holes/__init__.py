"""Filling the holes of a sketch exactly, where the chains could only guess."""
