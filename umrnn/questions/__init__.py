"""Questions about a whole model: what its neurons track, what steers it, and how two checkpoints differ."""
