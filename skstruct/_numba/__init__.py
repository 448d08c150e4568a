"""The only package that touches numba's internals."""
