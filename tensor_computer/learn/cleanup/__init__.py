"""Rewriting a program that fits, so that it holds only what the rows force, in the form that a person would write."""
