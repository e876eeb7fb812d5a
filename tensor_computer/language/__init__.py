"""Typed expression trees: their types, operations, meaning and cost, and the code that they print as."""
