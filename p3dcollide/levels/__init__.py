"""Colliders from egg, bam, glTF, node names and Tiled maps."""

from .models import adopt
from .tiled import TiledLevel, TiledObject, load_tiled

__all__ = ["TiledLevel", "TiledObject", "adopt", "load_tiled"]
