"""Exact, fast collision detection and kinematic motion for Panda3D, in 3D and 2D."""

from .bodies import CharacterController, MovingBlock, PushableBody
from .colliders import (
    ALL_LAYERS,
    BoxCollider,
    CapsuleCollider,
    ChainCollider,
    CircleCollider,
    Collider,
    ConvexCollider,
    CylinderCollider,
    HeightfieldCollider,
    MeshCollider,
    OneWay,
    PlaneCollider,
    PolygonCollider,
    RectCollider,
    SphereCollider,
    TileMapCollider,
    joint_node,
)
from .engine import COMPILED, Blocked, Contact, Hit, Hits, sphere_pairs
from .levels import TiledLevel, TiledObject, adopt, load_tiled
from .world import CollisionWorld

__all__ = [
    "ALL_LAYERS",
    "COMPILED",
    "Blocked",
    "BoxCollider",
    "CapsuleCollider",
    "ChainCollider",
    "CharacterController",
    "CircleCollider",
    "Collider",
    "CollisionWorld",
    "Contact",
    "ConvexCollider",
    "CylinderCollider",
    "HeightfieldCollider",
    "Hit",
    "Hits",
    "MeshCollider",
    "MovingBlock",
    "OneWay",
    "PlaneCollider",
    "PolygonCollider",
    "PushableBody",
    "RectCollider",
    "SphereCollider",
    "TileMapCollider",
    "TiledLevel",
    "TiledObject",
    "adopt",
    "joint_node",
    "load_tiled",
    "sphere_pairs",
]
