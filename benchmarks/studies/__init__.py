"""The paper's studies, and comparisons of your own variants."""
