"""The bounding-volume hierarchy that meshes, grids and the broad phase share."""
