"""Gradient descent on the joint machine, which is how loops, stores and calls are learned."""
