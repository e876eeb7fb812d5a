"""Proofs, on Z3, that two programs do the same thing."""
