"""An importer. It turns a file with one number on each line into an array of floats."""

import json
from array import array

from mortise import Buffer, invalid, read_text
from mortise_api import exports
from mortise_api.exports.importer import Asset


class Importer(exports.Importer):
    def import_(self, path: str, bytes: Buffer, data: Buffer) -> Asset:
        values = array("f")
        for number, line in enumerate(read_text(bytes).split("\n"), start=1):
            try:
                if line.strip():
                    values.append(float(line))
            except ValueError:
                raise invalid(f"line {number} is not a number", "write one number on each line") from None
        data.append(values.tobytes())
        facts = json.dumps({"count": len(values)})
        return Asset(kind="series", description=facts, facts=facts, dependencies=[])
