"""Exact linear algebra, by which constants are solved for: over the rationals, modulo any integer, and over GF(2)."""
