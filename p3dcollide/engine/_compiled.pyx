# cython: language_level=3, infer_types=True, cdivision=True, cpow=True, embedsignature=False
# cython: wraparound=False, auto_pickle=False
from cpython.pythread cimport PyThread_get_thread_ident as get_ident
from libc.math cimport fabs, sqrt

# Imported here alone: Cython reads Optional[...] as a plain object once the name is bound twice.
from typing import Any, Optional

cdef extern from *:
    enum: BVH_WIDTH
    unsigned long ENGINE_CHECKSUM

ctypedef Py_ssize_t Int
ctypedef unsigned long long Bits
ctypedef bint Flag
ctypedef (double, double, double) Vec
ctypedef float Single
ctypedef (float, float, float) SingleVec
ctypedef float[BVH_WIDTH] Lanes
ctypedef int[BVH_WIDTH] LaneFlags
ctypedef Py_ssize_t[BVH_WIDTH + 1] Splits
ctypedef char[64] Padding
ctypedef (Vec, Vec) Aabb
ctypedef (Vec, Vec, Vec, Vec) Transform
ctypedef double[::1] Floats
ctypedef float[::1] Singles
ctypedef int[::1] Ints
ctypedef long long[::1] Longs
ctypedef unsigned char[::1] Bytes

CHECKSUM = ENGINE_CHECKSUM

include "math/tolerances.py"
include "math/vec.py"
include "math/aabb.py"
include "math/axes.py"
include "math/buffers.py"
include "math/transform.py"
include "narrowphase/convex_piece.py"
include "narrowphase/polytope.py"
include "narrowphase/epa.py"
include "narrowphase/simplex.py"
include "narrowphase/gjk.py"
include "narrowphase/convex_query.py"
include "narrowphase/shape_cast.py"
include "narrowphase/ray_cast.py"
include "narrowphase/ray_triangle.py"
include "bvh/tree.py"
include "bvh/builder.py"
include "bvh/traversal.py"
include "bvh/neighbour_cache.py"
include "shapes/shape.py"
include "shapes/concave.py"
include "shapes/grid.py"
include "shapes/heightfield.py"
include "shapes/hull.py"
include "shapes/primitives.py"
include "shapes/placed_shape.py"
include "shapes/iterators.py"
include "shapes/mesh.py"
include "shapes/tile_map.py"
include "shapes/triangulation.py"
include "collision/settings.py"
include "collision/proxy.py"
include "collision/broad_phase.py"
include "collision/contact.py"
include "collision/mover.py"
include "collision/filter.py"
include "collision/one_way.py"
include "collision/mesh_ray_cast.py"
include "collision/narrow_phase.py"
include "collision/pair.py"
include "collision/materials.py"
include "collision/broad_phase_query.py"
include "collision/mover_query.py"
include "collision/queries.py"
include "collision/batch.py"
include "collision/journal.py"
include "collision/pair_cache.py"
include "collision/pair_finder.py"
include "collision/sphere_hash_grid.py"
include "motion/body_state.py"
include "motion/part_geometry.py"
include "motion/body.py"
include "motion/defaults.py"
include "motion/blocks/block.py"
include "motion/plane_solver.py"
include "motion/blocks/push_island.py"
include "motion/blocks/ray_fan.py"
include "motion/user_moves.py"
include "motion/body_filter.py"
include "motion/character/ground_detector.py"
include "motion/character/flush_openings.py"
include "motion/character/sweeper.py"
include "motion/character/stairs.py"
include "motion/character/slide_solver.py"
include "motion/character/depenetrator.py"
include "motion/blocks/block_solver.py"
include "motion/character/corner_correction.py"
include "motion/character/crowds.py"
include "motion/character/conveyors.py"
include "motion/character/momentum.py"
include "motion/character/riding.py"
include "motion/character/shape_fitter.py"
include "motion/character/spawning.py"
include "motion/character/character_solver.py"
include "motion/character/character.py"
include "motion/character/turning.py"
include "motion/projectiles/obstacles.py"
include "motion/projectiles/shot.py"
include "motion/projectiles/arc_query.py"
include "motion/projectiles/flight.py"
include "motion/projectiles/projectile.py"
include "motion/projectiles/swarm.py"
include "motion/projectiles/ballistics.py"
include "motion/simulation.py"
include "scene/panda_buffer.py"
include "scene/tracked_node.py"
include "scene/effect_watch.py"
include "scene/limits.py"
include "scene/graph_sync.py"
include "scene/holders.py"
include "scene/switches.py"
include "scene/links.py"
include "scene/trial_deletion.py"
include "scene/world_node.py"
include "scene/keeper.py"
include "scene/paths.py"
include "scene/history.py"
include "scene/last_moves.py"
include "scene/proxy_registry.py"
include "scene/body_sync.py"
include "scene/coordinate_system.py"
include "scene/registry.py"
include "scene/snapshot.py"
include "scene/rewind.py"
include "api/arguments.py"
include "api/results.py"
include "api/shot_results.py"
include "api/events.py"
include "api/profiler.py"
include "api/world_lock.py"
include "api/world.py"
include "api/layers.py"
include "api/picking.py"
include "api/world_queries.py"
include "api/world_base.py"
include "api/body_base.py"
include "api/block_base.py"
include "api/pushable_base.py"
include "api/character_base.py"
include "api/debug_draw.py"
include "api/pairwise.py"
include "api/projectile_base.py"
include "dropin/solid_registry.py"
include "dropin/entry_collector.py"
include "dropin/from_collider.py"
include "dropin/line_tests.py"
include "dropin/pusher.py"
include "dropin/volume_tests.py"
