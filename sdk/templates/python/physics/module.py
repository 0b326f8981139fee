"""A small physics backend. Each body is an upright box, and a dynamic one stops at those that are not."""

import itertools
import math
from dataclasses import astuple, dataclass, field

import mortise
from mortise import Buffer, ErrorKind, pack_rows, read_rows
from mortise_api import exports
from mortise_api.exports.physics_backend import BodyKind, BodyVelocity, Surface
from mortise_api.imports.math import Quat, Vec3

AXES = range(3)
# Boxes that overlap by less than this many metres only touch.
SLACK = 1e-4


@dataclass
class Point:
    position: mortise.Vec3


@dataclass
class Pose:
    body: mortise.U32
    position: mortise.Vec3
    rotation: mortise.Quat


@dataclass
class Body:
    kind: BodyKind
    pose: Pose
    half_size: list[float] = field(default_factory=lambda: [0.0] * 3)
    velocity: list[float] = field(default_factory=lambda: [0.0] * 3)
    damping: float = 0.0
    gravity_scale: float = 1.0

    def slide(self, axis: int, seconds: float, obstacles: list["Body"]) -> None:
        """Moves along one axis, as far as the first obstacle."""
        way, distance = math.copysign(1, self.velocity[axis]), abs(self.velocity[axis]) * seconds
        for other in obstacles:
            apart = [other.pose.position[each] - self.pose.position[each] for each in AXES]
            gaps = [abs(apart[each]) - other.half_size[each] - self.half_size[each] for each in AXES]
            is_ahead = apart[axis] * way > 0 and all(gaps[each] < -SLACK for each in AXES if each != axis)
            if is_ahead and gaps[axis] < distance:
                distance, self.velocity[axis] = max(gaps[axis], 0), 0
        self.pose.position[axis] += way * distance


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

    def find(self, body: int) -> Body:
        self.running_gravity()
        if body not in self.bodies:
            raise mortise.error(ErrorKind.NOT_FOUND, f"there is no body {body}")
        return self.bodies[body]

    def begin(self, gravity: Vec3) -> None:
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

    def create_heightfield(self, columns: int, rows: int, scale: Vec3, heights: Buffer) -> int:
        raise mortise.error(ErrorKind.UNSUPPORTED, "this backend has no terrain")

    def destroy_shape(self, shape: int) -> None:
        self.half_sizes.pop(shape, None)

    def add_body(self, body: int, kind: BodyKind, position: Vec3, rotation: Quat) -> None:
        self.running_gravity()
        self.bodies[body] = Body(kind, Pose(body, list(astuple(position)), list(astuple(rotation))))

    def remove_body(self, body: int) -> None:
        self.bodies.pop(body, None)

    def attach(self, body: int, shape: int, offset: Vec3, surface: Surface, mass: float) -> None:
        half_size = self.find(body).half_size
        for axis, shift in enumerate(astuple(offset)):
            half_size[axis] = max(half_size[axis], abs(shift) + self.half_sizes[shape][axis])

    def velocity(self, body: int) -> BodyVelocity:
        return BodyVelocity(Vec3(*map(float, self.find(body).velocity)), Vec3(0.0, 0.0, 0.0))

    def set_velocity(self, body: int, velocity: BodyVelocity) -> None:
        self.find(body).velocity = list(astuple(velocity.linear))

    def set_damping(self, body: int, linear: float, angular: float) -> None:
        self.find(body).damping = linear

    def set_gravity_scale(self, body: int, scale: float) -> None:
        self.find(body).gravity_scale = scale

    def step(self, seconds: float, moves: Buffer, moved: Buffer) -> float:
        gravity = self.running_gravity()
        for pose in read_rows(moves, Pose):
            self.find(pose.body).pose = pose
        dynamic = [body for body in self.bodies.values() if body.kind == BodyKind.DYNAMIC]
        obstacles = [body for body in self.bodies.values() if body.kind != BodyKind.DYNAMIC]
        for body, axis in itertools.product(dynamic, AXES):
            body.velocity[axis] += gravity[axis] * body.gravity_scale * seconds
            body.velocity[axis] /= 1 + body.damping * seconds
            body.slide(axis, seconds, obstacles)
        moved.append(pack_rows(body.pose for body in dynamic))
        return 0.0
