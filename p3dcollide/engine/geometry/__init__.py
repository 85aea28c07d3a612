"""Vectors, poses and convex pieces, and the distance, depth and casts between two pieces."""
