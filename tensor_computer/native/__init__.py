"""Translation of programs to host code, with every fault kept."""
