"""Reinforcement learning: a policy that writes a program a statement at a time, trained by PPO."""
