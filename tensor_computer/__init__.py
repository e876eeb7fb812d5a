"""A complete computer that is also differentiable, and that learns its own machine code."""
