"""Reading and writing texts, models and SN files."""
