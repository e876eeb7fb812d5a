"""Reading a user's examples: tables, JSON Lines and Python rows."""
