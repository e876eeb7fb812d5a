"""Programs that drive networks and environments."""
