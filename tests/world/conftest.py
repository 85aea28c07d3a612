import pytest
from panda3d.core import NodePath

from p3dcollide import CollisionWorld, MovingBlock, SphereCollider


@pytest.fixture
def render():
    return NodePath("render")


@pytest.fixture
def world(render):
    world = CollisionWorld(render)
    yield world
    world.destroy()


@pytest.fixture
def odometer(world):
    """Its X is the time that the world has been stepped by."""
    return MovingBlock(world, SphereCollider(parent=world.root), (1, 0, 0))
