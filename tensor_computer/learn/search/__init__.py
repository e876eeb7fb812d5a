"""Refinement: stochastic local search over rows of statements, compiled and on every core."""
