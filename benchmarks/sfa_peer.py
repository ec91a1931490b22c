"""Times pysfa on the arrays in the file that is named, and puts its answer there.

This runs in the peer's interpreter, without ecofrontier.
"""

import sys
from time import perf_counter

import numpy as np
from pysfa import SFA

if __name__ == "__main__":
    given = dict(np.load(sys.argv[1]))
    times: list[float] = []
    while len(times) < 9 and sum(times) < 4:
        start = perf_counter()
        model = SFA.SFA(given["y"], given["x"], fun=SFA.FUN_PROD, method=SFA.TE_te)
        scores = model.get_technical_efficiency()
        times.append(perf_counter() - start)
    np.savez(sys.argv[1], answer=scores, seconds=np.median(times))
