"""Credit assignment: many programs run on the discrete machine, and what each has earned."""
