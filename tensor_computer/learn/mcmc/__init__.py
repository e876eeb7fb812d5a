"""MCMC search over programs of statements: many Metropolis chains, compiled and on every core."""
