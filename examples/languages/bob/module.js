// Swings entities to and fro. Each tick adds only the change, so other systems can move them too.

import { column, Transform } from "#mortise";

/** The `bob` column. `phase` is how far the entity is through its swing, from 0 to 1. */
const Bob = column({ reach: "vec3", period: "f32", phase: "f32" });

/**
 * The engine's `Math.sin` is inside the component, so every machine gets the same bits from it.
 * @param {number} phase
 */
const swing = (phase) => Math.sin(2 * Math.PI * phase);

/** @type {import("#mortise").System} */
export const system = {
  run(name, time, reads, [bobColumn, transformColumn]) {
    const bobs = Bob.read(bobColumn);
    const transforms = Transform.read(transformColumn);
    bobs.forEach((bob, row) => {
      const before = swing(bob.phase);
      // Rounded as the column will round it, so that the next tick starts exactly here.
      bob.phase = Math.fround((bob.phase + time.delta / bob.period) % 1);
      const change = swing(bob.phase) - before;
      for (const axis of [0, 1, 2]) transforms[row].position[axis] += bob.reach[axis] * change;
    });
    Bob.write(bobColumn, bobs);
    Transform.write(transformColumn, transforms);
  },
};
