"""Shapes in their own space, and placed in the world."""
