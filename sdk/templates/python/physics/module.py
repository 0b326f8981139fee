"""A small physics backend. Each body is an upright box, and a dynamic one stops at those that are not."""

import itertools
import math
from dataclasses import astuple, dataclass

import mortise
from mortise import Buffer, ErrorKind, pack_rows, read_rows
from mortise_api import exports
from mortise_api.exports.physics_backend import Refusal
from mortise_api.imports.math import Vec3

AXES = range(3)
# Boxes that overlap by less than this many metres only touch.
SLACK = 1e-4
# The kind of a body that falls, and of a change to a pose.
DYNAMIC = 0
POSE = 0


@dataclass
class Point:
    position: mortise.Vec3


@dataclass
class NewBody:
    """A row of `add_bodies`."""

    number: mortise.U32
    kind: mortise.U32
    flags: mortise.U32
    layer: mortise.U32
    part_count: mortise.U32
    position: mortise.Vec3
    rotation: mortise.Quat
    velocity: mortise.Vec3
    angular_velocity: mortise.Vec3
    damping: mortise.F32
    angular_damping: mortise.F32
    gravity_scale: mortise.F32


@dataclass
class Part:
    shape: mortise.U64
    position: mortise.Vec3
    rotation: mortise.Quat
    friction: mortise.F32
    restitution: mortise.F32
    mass: mortise.F32


@dataclass
class Change:
    body: mortise.U32
    kind: mortise.U32
    first: mortise.Vec3
    second: mortise.Vec4


@dataclass
class Motion:
    body: mortise.U32
    position: mortise.Vec3
    rotation: mortise.Quat
    velocity: mortise.Vec3
    angular_velocity: mortise.Vec3


@dataclass
class Body:
    row: NewBody
    half_size: list[float]

    def slide(self, axis: int, seconds: float, obstacles: list["Body"]) -> None:
        """Moves along one axis, as far as the first obstacle."""
        position, velocity = self.row.position, self.row.velocity
        way, distance = math.copysign(1, velocity[axis]), abs(velocity[axis]) * seconds
        for other in obstacles:
            apart = [other.row.position[each] - position[each] for each in AXES]
            gaps = [abs(apart[each]) - other.half_size[each] - self.half_size[each] for each in AXES]
            is_ahead = apart[axis] * way > 0 and all(gaps[each] < -SLACK for each in AXES if each != axis)
            if is_ahead and gaps[axis] < distance:
                distance, velocity[axis] = max(gaps[axis], 0), 0
        position[axis] += way * distance


class PhysicsBackend(exports.PhysicsBackend):
    def __init__(self) -> None:
        self.handles = itertools.count(1)
        self.gravity: list[float] | None = None
        self.half_sizes: dict[int, list[float]] = {}
        self.bodies: dict[int, Body] = {}

    def running_gravity(self) -> list[float]:
        if self.gravity is None:
            raise mortise.error(ErrorKind.UNAVAILABLE, "no simulation has begun")
        return self.gravity

    def begin(self, gravity: Vec3, layers: list[int]) -> None:
        self.end()
        self.gravity = list(astuple(gravity))

    def end(self) -> None:
        self.gravity, self.half_sizes, self.bodies = None, {}, {}

    def create_box(self, size: Vec3) -> int:
        self.running_gravity()
        shape = next(self.handles)
        self.half_sizes[shape] = [extent / 2 for extent in astuple(size)]
        return shape

    def create_sphere(self, radius: float) -> int:
        return self.create_capsule(radius, 0)

    def create_capsule(self, radius: float, length: float) -> int:
        return self.create_cylinder(radius, length + 2 * radius)

    def create_cylinder(self, radius: float, height: float) -> int:
        return self.create_box(Vec3(2 * radius, height, 2 * radius))

    def create_convex_hull(self, points: Buffer) -> int:
        rows = read_rows(points, Point)
        return self.create_box(Vec3(*(2 * max(abs(row.position[axis]) for row in rows) for axis in AXES)))

    def create_mesh(self, points: Buffer, triangles: Buffer) -> int:
        raise mortise.error(ErrorKind.UNSUPPORTED, "this backend has no meshes")

    def create_heightfield(self, columns: int, rows: int, scale: Vec3, heights: Buffer) -> int:
        raise mortise.error(ErrorKind.UNSUPPORTED, "this backend has no terrain")

    def destroy_shape(self, shape: int) -> None:
        self.half_sizes.pop(shape, None)

    def add_bodies(self, bodies: Buffer, parts: Buffer) -> list[Refusal]:
        self.running_gravity()
        remaining = iter(read_rows(parts, Part))
        for row in read_rows(bodies, NewBody):
            own = list(itertools.islice(remaining, row.part_count))
            reach = [max(abs(part.position[axis]) + self.half_sizes[part.shape][axis] for part in own) for axis in AXES]
            self.bodies[row.number] = Body(row, reach)
        return []

    def remove_body(self, body: int) -> None:
        self.bodies.pop(body, None)

    def step(self, seconds: float, changes: Buffer, motions: Buffer) -> float:
        gravity = self.running_gravity()
        for change in read_rows(changes, Change):
            row = self.bodies[change.body].row
            # Kinds other than a pose and a velocity come only to a backend that declares `forces`.
            if change.kind == POSE:
                row.position, row.rotation = change.first, change.second
            else:
                row.velocity = change.first
        dynamic = [body for body in self.bodies.values() if body.row.kind == DYNAMIC]
        obstacles = [body for body in self.bodies.values() if body.row.kind != DYNAMIC]
        for body, axis in itertools.product(dynamic, AXES):
            body.row.velocity[axis] += gravity[axis] * body.row.gravity_scale * seconds
            body.row.velocity[axis] /= 1 + body.row.damping * seconds
            body.slide(axis, seconds, obstacles)
        rows = [body.row for body in dynamic]
        motions.append(pack_rows(Motion(it.number, it.position, it.rotation, it.velocity, [0, 0, 0]) for it in rows))
        return 0.0
