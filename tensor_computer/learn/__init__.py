"""How to learn: gradients, search, extraction, the curriculum and its library."""
