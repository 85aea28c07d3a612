"""Vectors, transforms, bounding boxes, buffers and tolerances."""
