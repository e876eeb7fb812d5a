"""Checksums: the families that packets carry, and the search for where in a packet one lies."""
