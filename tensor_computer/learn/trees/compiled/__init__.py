"""The kernels of the search over trees. In them every value is one 64-bit word."""
