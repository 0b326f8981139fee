// A system. At every tick it gets the columns that module.toml lists, for many entities at once.

import { column, Transform } from "#mortise";

/** The `{{slug}}` column. */
const Motion = column({ velocity: "vec3" });

/** @type {import("#mortise").System} */
export const system = {
  run(name, time, reads, writes) {
    const transforms = Transform.read(writes[0]);
    Motion.read(reads[0]).forEach(({ velocity }, row) => {
      for (const axis of [0, 1, 2]) transforms[row].position[axis] += velocity[axis] * time.delta;
    });
    Transform.write(writes[0], transforms);
  },
};
