"""Every query against every shape. A cast is right if its path is clear and its end touches."""

import numpy as np
import pytest
from shape_oracle import Lump, dot_at, gap, gap_along, miss, unit
from shape_zoo import CONVEX, KINDS, POSES, specimen
from shape_zoo import stage as stage

pytestmark = pytest.mark.heavy

TOLERANCE = 2e-6  # results are float32, and reach about 8 from the origin


def aimed_at(rng, shape, pose):
    """A start and a motion that often meet the shape; in aligned poses, along its faces and edges."""
    piece = shape.pieces[rng.integers(len(shape.pieces))]
    target = shape.stage.view @ (piece.point if shape.kind == "plane" else piece.points.mean(axis=0))
    if pose == "aligned":
        motion = shape.stage.view[:, rng.integers(shape.stage.dimensions)] * rng.choice([-4, 4])
        return np.round(target * 8) / 8 + rng.integers(-2, 3, 3) / 8 - motion * rng.choice(
            [0, 0.75, 0.75]
        ), motion
    start = target + rng.normal(size=3) * rng.choice([0.3, 2, 2])
    return start, (target + rng.normal(size=3) * 0.25 - start) * rng.uniform(0.7, 2)


def check_cast(stage, mover, motion, shape, hit, is_ray):
    motion, pieces = motion @ stage.view, shape.pieces
    first_gap = gap([mover], pieces)
    if hit is not None:
        assert hit.collider is shape.collider
        assert hit.distance == pytest.approx(hit.fraction * np.linalg.norm(motion))
        normal, point = stage.seen(hit.normal), stage.seen(hit.point)
        assert np.linalg.norm(normal) == pytest.approx(1, abs=TOLERANCE)
        assert normal @ motion <= TOLERANCE, "the normal does not face the cast"
        assert gap([dot_at(point)], pieces)[0] <= TOLERANCE
    if first_gap[1] < -TOLERANCE:
        if is_ray:
            assert hit.started_inside and hit.distance == 0
        return
    travelled = motion * (1 if hit is None else hit.fraction)
    assert gap([mover.swept(travelled)], pieces)[1] >= -TOLERANCE, "it went into the shape"
    if first_gap[0] <= TOLERANCE:
        return
    if hit is None:
        assert gap([mover.swept(motion)], pieces)[1] > -1e-12 or not is_ray
        return
    assert not hit.started_inside
    stopped = mover.moved(travelled)
    assert miss(0, gap([stopped], pieces)) <= TOLERANCE, "it stopped short"
    assert gap([dot_at(point)], [stopped])[0] <= 5 * TOLERANCE
    if shape.kind == "plane":
        assert normal == pytest.approx(pieces[0].normal, abs=TOLERANCE)
    else:
        assert min(abs(gap_along(stopped, piece, normal)) for piece in pieces) <= 5 * TOLERANCE, (
            "the normal parts it from no piece"
        )


def each_shape(stage, seed, rounds):
    for number, kind in enumerate(KINDS * rounds):
        rng = np.random.default_rng([seed, number, stage.dimensions, int(stage.planar[1, 1])])
        pose = POSES[(number + seed + stage.dimensions) % 4]
        shape = specimen(kind, rng, stage, pose)
        yield rng, shape, pose
        shape.collider.remove_node()


def test_rays(stage, thorough):
    world, hit_count = stage.world, 0
    for rng, shape, pose in each_shape(stage, 0, 24 if thorough else 4):
        starts, motions = np.array([aimed_at(rng, shape, pose) for _ in range(4)]).transpose(1, 0, 2)
        lengths = np.linalg.norm(motions @ stage.view, axis=1)
        batch = world.raycast_many(starts, motions, lengths)
        for row, (start, motion, length) in enumerate(zip(starts, motions, lengths, strict=True)):
            hit = world.raycast(start, motion, length)
            check_cast(stage, dot_at(start @ stage.view), motion, shape, hit, True)
            every = world.raycast_all(start, motion, length)
            assert [one.distance for one in every] == ([hit.distance] if hit else [])
            assert batch.distance[row] == (hit.distance if hit else np.inf)
            assert batch.collider(row) is (hit and shape.collider)
            if hit:
                hit_count += 1
                assert batch.point[row] == pytest.approx(tuple(hit.point), abs=TOLERANCE)
                assert batch.normal[row] == pytest.approx(tuple(hit.normal), abs=TOLERANCE)
            if pose != "aligned":
                assert world.line_of_sight(start, start + motion) == (hit is None)
    assert hit_count > 80


def test_sweeps(stage, thorough):
    hit_count = 0
    for rng, shape, pose in each_shape(stage, 1, 12 if thorough else 2):
        for kind in CONVEX if thorough else rng.choice(CONVEX, 4):
            probe = specimen(str(kind), rng, stage, pose, 0)
            if rng.random() < 0.5:
                probe.collider.detach_node()
            start, motion = aimed_at(rng, shape, pose)
            probe.put(np.array(probe.collider.get_mat(), float)[:3, :3] / 2, start)
            hit = stage.world.sweep(probe.collider, motion)
            check_cast(stage, probe.pieces[0], motion, shape, hit, False)
            hit_count += hit is not None
            probe.collider.remove_node()
    assert hit_count > 50


def test_sphere_sweeps(stage, thorough):
    for rng, shape, pose in each_shape(stage, 2, 12 if thorough else 2):
        starts, motions = np.array([aimed_at(rng, shape, pose) for _ in range(3)]).transpose(1, 0, 2)
        radii = np.array([0.125, 0.5, 0.25])
        batch = stage.world.sweep_spheres(starts, radii, motions)
        for row in range(3):
            ball = Lump(starts[row][None] @ stage.view, None, radii[row])
            share = min(batch.distance[row] / np.linalg.norm(motions[row] @ stage.view), 1)
            if gap([ball], shape.pieces)[0] > TOLERANCE:
                path_gap = gap([ball.swept(motions[row] @ stage.view * share)], shape.pieces)
                assert miss(0, path_gap) <= TOLERANCE if batch.hit[row] else path_gap[1] > -TOLERANCE
                assert batch.collider(row) is (shape.collider if batch.hit[row] else None)


@pytest.fixture
def crowd(stage):
    rng = np.random.default_rng(3)
    shapes = [specimen(kind, rng, stage, POSES[n % 3], 4, layer=1 << n % 3) for n, kind in enumerate(KINDS)]
    return rng, shapes


def test_overlaps_and_nearest_in_a_crowd(stage, crowd, thorough):
    rng, shapes = crowd
    world = stage.world
    for _ in range(100 if thorough else 8):
        point, radius, mask = rng.uniform(-4, 4, 3), rng.uniform(0, 2), int(rng.integers(1, 8))
        seen = [shape for shape in shapes if shape.collider.layer & mask]
        gaps = {shape.collider: gap([dot_at(point @ stage.view)], shape.pieces)[1] for shape in seen}
        assert set(world.overlap_point(point, mask=mask)) == {c for c in gaps if gaps[c] <= 0}
        assert set(world.overlap_sphere(point, radius, mask=mask)) == {c for c in gaps if gaps[c] <= radius}
        hit, least = world.nearest(point, mask=mask), min(gaps.values())
        assert hit.distance == pytest.approx(max(least, 0), abs=TOLERANCE)
        assert hit.distance == pytest.approx(max(gaps[hit.collider], 0), abs=TOLERANCE)
        assert hit.started_inside == (least < 0)
        away = point @ stage.view - stage.seen(hit.point)
        assert away == pytest.approx(stage.seen(hit.normal) * hit.distance, abs=1e-4)
        assert (world.nearest(point, radius, mask=mask) is None) == (least > radius)


def test_overlap_in_a_crowd(stage, crowd):
    rng, shapes = crowd
    for kind in KINDS:
        probe = specimen(kind, rng, stage, "affine", 3)
        wanted = [(shape.collider, probe.collider.contact(shape.collider)) for shape in shapes]
        found = {contact.other: contact.depth for contact in stage.world.overlap(probe.collider)}
        assert found == {other: pytest.approx(contact.depth) for other, contact in wanted if contact}
        probe.collider.remove_node()


def test_rays_in_a_crowd_are_the_nearest_of_the_single_answers(stage, crowd):
    rng, shapes = crowd
    world, colliders = stage.world, [shape.collider for shape in shapes]
    for _ in range(40):
        start = rng.uniform(-6, 6, 3)
        way = unit(rng.uniform(-3, 3, 3) - start)
        singles = [world.raycast(start, way, ignore=set(colliders) - {one}) for one in colliders]
        distances = sorted(hit.distance for hit in singles if hit)
        assert [hit.distance for hit in world.raycast_all(start, way)] == distances
        hit = world.raycast(start, way)
        assert ([hit.distance] if hit else []) == pytest.approx(distances[:1])
