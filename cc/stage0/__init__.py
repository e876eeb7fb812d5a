"""Stage 0: compiles the subset of C that the compiler is written in, simply and once."""
