"""Distance, depth and casts between convex pieces."""
