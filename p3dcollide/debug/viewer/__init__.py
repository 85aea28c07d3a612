"""`p3dcollide view`: shows the colliders of a model or a Tiled map."""

from .command import view

__all__ = ["view"]
