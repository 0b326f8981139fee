"""A system. At every tick it gets the columns that module.toml lists, for many entities at once."""

from dataclasses import dataclass

from mortise import Buffer, Transform, Vec3, read_rows, write_rows
from mortise_api import exports
from mortise_api.imports.clock import Time


@dataclass
class Motion:
    """A row of the `{{slug}}` column."""

    velocity: Vec3


class System(exports.System):
    def run(self, name: str, time: Time, reads: list[Buffer], writes: list[Buffer]) -> None:
        transforms = read_rows(writes[0], Transform)
        for motion, transform in zip(read_rows(reads[0], Motion), transforms, strict=True):
            for axis in range(3):
                transform.position[axis] += motion.velocity[axis] * time.delta
        write_rows(writes[0], transforms)
