"""The exact machine and its devices, compiled by Numba."""
