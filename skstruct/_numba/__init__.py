"""How kernels are compiled and cached. Nothing here changes numba for other code."""
