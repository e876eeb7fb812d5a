"""Trees as code that a person would write: Python, C, SQL and spreadsheet formulas."""
