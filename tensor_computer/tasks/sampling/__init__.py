"""Drawing cases from a user's Python function, without reading its source."""
