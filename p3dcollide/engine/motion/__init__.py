"""Bodies and the solvers that move them."""
