"""Making and dropping things leaves nothing behind in C's heap, where Python's own counts cannot see."""

import copy
import ctypes
import gc
import sys
from itertools import pairwise

import pytest
from panda3d.core import (
    CollisionBox,
    CollisionNode,
    CollisionPolygon,
    GeoMipTerrain,
    NodePath,
    PNMImage,
    RenderState,
    TransformState,
)

import p3dcollide as pc

ROUNDS = 300
heap_figures = getattr(ctypes.CDLL(None), "mallinfo2", None) if sys.platform == "linux" else None
pytestmark = [pytest.mark.heavy, pytest.mark.skipif(heap_figures is None, reason="needs glibc 2.33")]


def heap_bytes():
    class Figures(ctypes.Structure):
        _fields_ = [("values", ctypes.c_size_t * 10)]

    heap_figures.restype = Figures
    gc.collect()
    while TransformState.garbage_collect() + RenderState.garbage_collect():
        pass
    values = heap_figures().values
    return values[4] + values[7]  # mapped blocks, and the rest in use


def mesh(size):
    return pc.MeshCollider([(0, 0, 0), (1, 0, 0), (0, 1, size)], [(0, 1, 2)])


def image(size):
    pixels = PNMImage(3, 3, 1, 65535)
    pixels.set_gray(1, 1, size - 1)
    return pixels


def terrain(size):
    ground = GeoMipTerrain("ground")
    ground.set_block_size(2)
    ground.set_heightfield(image(size))
    return pc.HeightfieldCollider.from_terrain(ground, parent=NodePath("holder"))


def adopted(size):
    node = CollisionNode("level")
    node.add_solid(CollisionPolygon((0, 0, 0), (size, 0, 0), (0, 1, 0)))
    node.add_solid(CollisionBox((0, 0, 0), (size, 1, 1)))
    model = NodePath("model")
    model.attach_new_node(node)
    pc.adopt(model)
    return model


MAKERS = {
    "sphere": pc.SphereCollider,
    "hull": lambda size: pc.ConvexCollider([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, size)]),
    "mesh": mesh,
    "copy": lambda size: copy.deepcopy(mesh(size)),
    "image": lambda size: pc.HeightfieldCollider.from_image(image(size)),
    "terrain": terrain,
    "adopted": adopted,
}


@pytest.mark.parametrize("kind", MAKERS)
def test_memory_is_flat_though_no_two_are_alike(kind):
    world = pc.CollisionWorld(NodePath("root"))
    readings = []
    for batch in range(4):
        for number in range(batch * ROUNDS, (batch + 1) * ROUNDS):
            path = MAKERS[kind](1 + number * 1e-4)
            path.reparent_to(world.root)
            world.step(1 / 60)
            path.remove_node()
        readings.append(heap_bytes())
    # A table may grow in one batch, but a leak shows in each. The least block that can leak is 32 bytes.
    assert min(after - before for before, after in pairwise(readings)) < 16 * ROUNDS


def churn(world, hero, name, number):
    holder = world.root.attach_new_node("holder")
    holder.set_x(5 + number % 7)
    collider = pc.SphereCollider(parent=holder, continuous=True, owner=holder)
    if number % 5 == 0:
        pc.PushableBody(world, holder)
    if number % 2:
        world.teleported(holder)
    for switch in (collider.stash, collider.unstash, hero.node.stash, hero.node.unstash, holder.detach_node):
        if name == "step":
            world.step(1 / 60)
        elif name == "move" and not hero.node.is_stashed():
            hero.move((0.01 if number % 2 else -0.01, 0, 0))
        else:
            world.raycast((0, 0, 9), (0, 0, -1))
        holder.set_y(holder.get_y() + 1)
        switch()
    if number % 3 == 0:
        world.teleported(holder)


@pytest.mark.parametrize("name", ["step", "query", "move"])
def test_nothing_piles_up_however_a_world_is_used(name):
    world = pc.CollisionWorld(NodePath("root"))
    hero = pc.CharacterController(world, pc.SphereCollider(parent=world.root))
    readings = []
    for _ in range(8):
        for number in range(1000):
            churn(world, hero, name, number)
        gc.collect()
        gc.collect()
        readings.append(sys.getallocatedblocks())
    # What has left is let go of in batches, so the count rises and falls.
    assert min(readings[4:]) < max(readings[:4]) + 500
