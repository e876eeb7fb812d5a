"""From pseudocode back to statements."""
