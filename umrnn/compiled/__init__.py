"""The CPU kernels. They work on NumPy arrays of one floating-point type, and allocate nothing."""
