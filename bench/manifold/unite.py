"""Times Manifold. The first line of input is JSON: each solid's corners. Each later line asks for one union."""

import json
import sys
import time

from manifold3d import Manifold, OpType  # type: ignore[import-not-found]

corners: list[list[list[float]]] = json.loads(sys.stdin.readline())
hulls = [Manifold.hull_points(points) for points in corners]
for _ in sys.stdin:
    began = time.perf_counter()
    # Manifold is lazy, and unites them only when it is asked about the result.
    volume: float = Manifold.batch_boolean(hulls, OpType.Add).volume()
    print(json.dumps([time.perf_counter() - began, volume]), flush=True)
