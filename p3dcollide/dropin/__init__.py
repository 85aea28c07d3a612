"""Panda3D's collision traverser and handlers, on p3dcollide's engine. Change the import, and nothing else."""

from .entry import CollisionEntry
from .floors import CollisionHandlerFloor, CollisionHandlerGravity
from .handlers import CollisionHandler, CollisionHandlerEvent, CollisionHandlerQueue
from .pushers import CollisionHandlerFluidPusher, CollisionHandlerPusher
from .traverser import CollisionTraverser

__all__ = [
    "CollisionEntry",
    "CollisionHandler",
    "CollisionHandlerEvent",
    "CollisionHandlerFloor",
    "CollisionHandlerFluidPusher",
    "CollisionHandlerGravity",
    "CollisionHandlerPusher",
    "CollisionHandlerQueue",
    "CollisionTraverser",
]
