// A small physics backend. Each body is an upright box, and a dynamic one stops at those that are not.

import { column, error } from "#mortise";

/**
 * @typedef {object} Body
 * @property {number} body Its number.
 * @property {number} kind
 * @property {number[]} position
 * @property {number[]} rotation
 * @property {number[]} halfSize
 * @property {number[]} velocity
 * @property {number[]} angularVelocity
 * @property {number} damping
 * @property {number} gravityScale
 */

const AXES = [0, 1, 2];
/** Boxes that overlap by less than this many metres only touch. */
const SLACK = 1e-4;
const Point = column({ position: "vec3" });
const NewBody = column({
  body: "u32",
  kind: "u32",
  flags: "u32",
  layer: "u32",
  partCount: "u32",
  position: "vec3",
  rotation: "quat",
  velocity: "vec3",
  angularVelocity: "vec3",
  damping: "f32",
  angularDamping: "f32",
  gravityScale: "f32",
});
const Part = column({ shape: "u64", position: "vec3", rotation: "quat", friction: "f32", restitution: "f32", mass: "f32" });
const Change = column({ body: "u32", kind: "u32", first: "vec3", second: "vec4" });
const Motion = column({ body: "u32", position: "vec3", rotation: "quat", velocity: "vec3", angularVelocity: "vec3" });
/** The kind of a body that falls, and of a change to a pose. */
const DYNAMIC = 0;
const POSE = 0;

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
  createMesh() {
    throw error("unsupported", "this backend has no meshes");
  },
  createHeightfield() {
    throw error("unsupported", "this backend has no terrain");
  },
  destroyShape(shape) {
    running().halfSizes.delete(shape);
  },

  addBodies(bodies, parts) {
    const { halfSizes, bodies: added } = running();
    const allParts = Part.read(parts);
    let next = 0;
    for (const row of NewBody.read(bodies)) {
      const own = allParts.slice(next, (next += row.partCount));
      /** @param {number} axis */
      const reach = (axis) => own.map((part) => Math.abs(part.position[axis]) + (halfSizes.get(part.shape)?.[axis] ?? 0));
      added.set(row.body, { ...row, angularVelocity: [0, 0, 0], halfSize: AXES.map((axis) => Math.max(...reach(axis))) });
    }
    return [];
  },
  removeBody(body) {
    running().bodies.delete(body);
  },

  step(seconds, changes, motions) {
    const { gravity, bodies } = running();
    // Kinds other than a pose and a velocity come only to a backend that declares `forces`.
    for (const { body, kind, first, second } of Change.read(changes)) {
      Object.assign(find(body), kind === POSE ? { position: first, rotation: second } : { velocity: first });
    }
    const dynamic = [...bodies.values()].filter((body) => body.kind === DYNAMIC);
    const obstacles = [...bodies.values()].filter((body) => body.kind !== DYNAMIC);
    for (const body of dynamic) {
      for (const axis of AXES) {
        body.velocity[axis] += gravity[axis] * body.gravityScale * seconds;
        body.velocity[axis] /= 1 + body.damping * seconds;
        slide(body, axis, seconds, obstacles);
      }
    }
    motions.append(Motion.pack(dynamic));
    return 0;
  },
};
