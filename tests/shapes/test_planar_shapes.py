"""Tile maps, polygons and chains."""

import numpy as np
import pytest
from panda3d.core import NodePath

import p3dcollide as pc


@pytest.fixture
def world():
    return pc.CollisionWorld(NodePath("render"), plane="xz")


def solid_cells(world, width, height):
    return [
        [bool(world.overlap_point((i + 0.5, height - j - 0.5))) for i in range(width)] for j in range(height)
    ]


@pytest.mark.parametrize(
    "arguments",
    [
        (["#", "##.", ".-#"],),
        ("\n#..\r\n##.\r\n.-#\n    ",),
        ([list("#.."), list("##."), list(".-#")],),
        (np.array([list("#.."), list("##."), list(".-#")]),),
        (np.array(["#..", "##.", ".-#"]),),
        ([[1, 0, 0], [7, 1, 0], [0, 2, 1]],),
        (np.array([[1, 0, 0], [1, 1, 0], [0, 1, 1]], bool),),
        ([[1, 5, 5], [3, 1, 0], [0, 2, 1]], 1, {1, 3}, 2),
        (["█  ", "X█ ", "#=X"], 1, "█X", "="),
    ],
)
def test_ways_to_write_a_map(world, arguments):
    pc.TileMapCollider(*arguments, parent=world.root)
    assert solid_cells(world, 3, 3) == [[1, 0, 0], [1, 1, 0], [0, 1, 1]]


@pytest.mark.heavy
def test_set_tile_matches_a_fresh_map_and_spares_copies(world):
    rng, tiles = np.random.default_rng(0), np.zeros((9, 13), int)
    edited = pc.TileMapCollider(tiles, parent=world.root)
    copy = edited.copy_to(NodePath("elsewhere"))
    for share in (0.7, 0, 0.3):
        for row, column in rng.permutation(np.argwhere(tiles >= 0)):
            tiles[row, column] = rng.random() < share
            edited.set_tile(column, row, tiles[row, column])
        assert solid_cells(world, 13, 9) == tiles.tolist() == edited.rows.tolist()
        starts, ways = rng.uniform(-1, 14, (200, 2)), rng.normal(size=(200, 2))
        fresh = pc.CollisionWorld(NodePath("render"), plane="xz")
        pc.TileMapCollider(tiles, parent=fresh.root)
        assert world.raycast_many(starts, ways).distance == pytest.approx(
            fresh.raycast_many(starts, ways).distance
        )
    assert not copy.rows.any() and not copy.overlaps(pc.RectCollider((99, 99)))


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("height", [1, 2, 5])
def test_a_block_of_tiles_has_no_seams(world, width, height):
    block = pc.TileMapCollider(["#" * width] * height, parent=world.root)
    seams = [((0, z), (-1, 0)) for z in range(1, height)] + [((width, z), (1, 0)) for z in range(1, height)]
    seams += [((x, 0), (0, -1)) for x in range(1, width)] + [((x, height), (0, 1)) for x in range(1, width)]
    for (x, z), (out_x, out_z) in seams:
        seam, out, along = np.array((x, 0, z)), np.array((out_x, 0, out_z)), np.array((out_z, 0, out_x))
        for probe in (pc.RectCollider((0.2, 0.2)), pc.CircleCollider(0.1)):
            probe.center = seam - out * 0.2 + along * 0.01
            contact = probe.contact(block)
            assert contact.depth == pytest.approx(0.3) and tuple(contact.normal) == pytest.approx(
                out, abs=1e-6
            )
            probe.center = seam + out * 0.1 - along * 0.5
            assert world.sweep(probe, along) is None
        for way in (-out, along - out):
            assert tuple(world.raycast(seam - way, way).normal) == pytest.approx(out, abs=1e-6)


def winds_round(outline, points):
    turns = np.angle(
        (np.roll(outline, -1, axis=0) - points[:, None]) @ (1, 1j) / ((outline - points[:, None]) @ (1, 1j))
    )
    return np.abs(turns.sum(axis=1)) > 1


OUTLINES = {
    "comb": [(0, 0), (5, 0), (5, 3), (4, 3), (4, 1), (3, 1), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)],
    "spiral": [
        (0, 0),
        (5, 0),
        (5, 5),
        (1, 5),
        (1, 2),
        (3, 2),
        (3, 3),
        (2, 3),
        (2, 4),
        (4, 4),
        (4, 1),
        (0, 1),
    ],
    "repeats": [(0, 0), (2, 0), (2, 0), (4, 0), (4, 2), (2, 2), (2, 3), (2, 4), (0, 4), (0, 2), (0, 0)],
    "keyhole": [(0, 0), (5, 0), (5, 5), (0, 5), (0, 0), (1, 1), (1, 4), (4, 4), (4, 1), (1, 1)],
    "spike": [(0, 0), (4, 0), (4, 4), (2, 4), (2, 2), (2, 4), (1, 2), (0, 4)],
    "pinched": [(0, 0), (2, 2), (4, 0), (4, 4), (2, 2), (0, 4)],
    "slit": [(0, 0), (4, 0), (4, 2), (2, 2), (2, 4), (2, 2), (0, 2)],
}


@pytest.mark.heavy
@pytest.mark.parametrize("outline", OUTLINES.values(), ids=OUTLINES)
def test_polygons_fill_their_outline_from_any_corner_either_way(world, outline):
    points = np.random.default_rng(0).uniform(-0.5, 5.5, (200, 2))
    for start in range(len(outline)):
        for way in (1, -1):
            polygon = pc.PolygonCollider(np.roll(outline, start, axis=0)[::way], parent=world.root)
            assert [bool(world.overlap_point(p)) for p in points] == winds_round(
                np.array(outline), points
            ).tolist()
            polygon.remove_node()


def test_a_looped_chain_is_hollow_and_numbers_its_segments(world):
    pc.ChainCollider([(0, 0), (2, 0), (2, 2), (0, 2)], loop=True, parent=world.root)
    assert world.overlap_point((1, 1)) == []
    assert [world.raycast((1, 1), way).triangle for way in [(0, -1), (1, 0), (0, 1), (-1, 0)]] == [0, 1, 2, 3]


def test_with_no_world_flat_shapes_part_within_their_plane():
    circle, rect = pc.CircleCollider(1, center=(1.25, 0)), pc.RectCollider((1, 4))
    circle.set_y(3)
    assert circle.contact(rect) is None
    rect.set_y(3)
    contact = circle.contact(rect)
    assert (contact.depth, contact.normal, contact.point) == (0.25, (1, 0, 0), (0.5, 3, 0))
