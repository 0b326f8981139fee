// A small physics backend. Each body is an upright box, and a dynamic one stops at those that are not.

import { column, error } from "#mortise";

/**
 * @typedef {object} Body
 * @property {number} body Its number.
 * @property {string} kind
 * @property {number[]} position
 * @property {number[]} rotation
 * @property {number[]} halfSize
 * @property {number[]} velocity
 * @property {number} damping
 * @property {number} gravityScale
 */

const AXES = [0, 1, 2];
/** Boxes that overlap by less than this many metres only touch. */
const SLACK = 1e-4;
const Point = column({ position: "vec3" });
const Pose = column({ body: "u32", position: "vec3", rotation: "quat" });

/** @type {?{ gravity: number[], halfSizes: Map<bigint, number[]>, bodies: Map<number, Body> }} */
let simulation = null;
let lastHandle = 0n;

/** @param {Record<"x" | "y" | "z", number>} vector */
const toArray = ({ x, y, z }) => [x, y, z];

function running() {
  if (!simulation) throw error("unavailable", "no simulation has begun");
  return simulation;
}

/** @param {number} number */
function find(number) {
  const body = running().bodies.get(number);
  if (!body) throw error("not-found", `there is no body ${number}`);
  return body;
}

/** @param {number[]} halfSize */
function addShape(halfSize) {
  running().halfSizes.set(++lastHandle, halfSize);
  return lastHandle;
}

/**
 * Moves a body along one axis, as far as the first obstacle.
 * @param {Body} body
 * @param {number} axis
 * @param {number} seconds
 * @param {Body[]} obstacles
 */
function slide(body, axis, seconds, obstacles) {
  const way = Math.sign(body.velocity[axis]);
  let distance = Math.abs(body.velocity[axis]) * seconds;
  for (const other of obstacles) {
    const apart = AXES.map((each) => other.position[each] - body.position[each]);
    const gaps = AXES.map((each) => Math.abs(apart[each]) - other.halfSize[each] - body.halfSize[each]);
    const isAhead = apart[axis] * way > 0 && AXES.every((each) => each === axis || gaps[each] < -SLACK);
    if (isAhead && gaps[axis] < distance) {
      distance = Math.max(gaps[axis], 0);
      body.velocity[axis] = 0;
    }
  }
  body.position[axis] += way * distance;
}

/** @type {import("#mortise").PhysicsBackend} */
export const physicsBackend = {
  begin(gravity) {
    simulation = { gravity: toArray(gravity), halfSizes: new Map(), bodies: new Map() };
  },
  end() {
    simulation = null;
  },

  createBox: (size) => addShape(toArray(size).map((extent) => extent / 2)),
  createSphere: (radius) => addShape([radius, radius, radius]),
  createCapsule: (radius, length) => addShape([radius, length / 2 + radius, radius]),
  createCylinder: (radius, height) => addShape([radius, height / 2, radius]),
  createConvexHull(points) {
    const rows = Point.read(points);
    return addShape(AXES.map((axis) => rows.reduce((most, row) => Math.max(most, Math.abs(row.position[axis])), 0)));
  },
  createHeightfield() {
    throw error("unsupported", "this backend has no terrain");
  },
  destroyShape(shape) {
    running().halfSizes.delete(shape);
  },

  addBody(body, kind, position, rotation) {
    const pose = { body, position: toArray(position), rotation: [...toArray(rotation), rotation.w] };
    running().bodies.set(body, { ...pose, kind, halfSize: [0, 0, 0], velocity: [0, 0, 0], damping: 0, gravityScale: 1 });
  },
  removeBody(body) {
    running().bodies.delete(body);
  },
  attach(body, shape, offset) {
    const added = running().halfSizes.get(shape);
    if (!added) throw error("not-found", `there is no shape ${shape}`);
    const { halfSize } = find(body);
    toArray(offset).forEach((shift, axis) => (halfSize[axis] = Math.max(halfSize[axis], Math.abs(shift) + added[axis])));
  },

  velocity(body) {
    const [x, y, z] = find(body).velocity;
    return { linear: { x, y, z }, angular: { x: 0, y: 0, z: 0 } };
  },
  setVelocity(body, { linear }) {
    find(body).velocity = toArray(linear);
  },
  setDamping(body, linear) {
    find(body).damping = linear;
  },
  setGravityScale(body, scale) {
    find(body).gravityScale = scale;
  },

  step(seconds, moves, moved) {
    const { gravity, bodies } = running();
    for (const pose of Pose.read(moves)) Object.assign(find(pose.body), pose);
    const dynamic = [...bodies.values()].filter((body) => body.kind === "dynamic");
    const obstacles = [...bodies.values()].filter((body) => body.kind !== "dynamic");
    for (const body of dynamic) {
      for (const axis of AXES) {
        body.velocity[axis] += gravity[axis] * body.gravityScale * seconds;
        body.velocity[axis] /= 1 + body.damping * seconds;
        slide(body, axis, seconds, obstacles);
      }
    }
    moved.append(Pose.pack(dynamic));
    return 0;
  },
};
