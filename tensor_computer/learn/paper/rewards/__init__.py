"""Credit assignment: many rows run on the discrete machine, and what each has earned."""
