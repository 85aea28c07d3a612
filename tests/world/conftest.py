import pytest
from panda3d.core import NodePath

from p3dcollide import CollisionWorld


@pytest.fixture
def render():
    return NodePath("render")


@pytest.fixture
def world(render):
    world = CollisionWorld(render)
    yield world
    world.destroy()
