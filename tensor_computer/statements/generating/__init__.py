"""A tree as statements: its lists become loops, then its operations statements, and then its values get registers."""
