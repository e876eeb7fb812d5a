"""Exact formulas: enumerate small expressions, and solve for constants, branches and loops around them."""
