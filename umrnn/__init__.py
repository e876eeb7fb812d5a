"""A byte-level RNN, the Universal Model that equals it, and the patterns that carry its predictions."""
