"""Simplifying mixed boolean-arithmetic, with a proof."""
