"""Shapes, trees, and everything that looks at many pieces: queries and pair finding."""
