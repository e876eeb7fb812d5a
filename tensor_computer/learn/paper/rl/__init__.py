"""Reinforcement learning: a policy that writes a row a statement at a time, trained by PPO."""
