"""The part of a language model that is a program: variables with memory, each with a rule and a causal test."""
