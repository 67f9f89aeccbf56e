"""Linear predictive coding by the autocorrelation method."""

import numpy as np

from homehark_shared.arrays import Floats


def lpc(frames: Floats, order: int) -> Floats:
    """(frames, size), already windowed, to (frames, order): x[m] is near the sum of a[p] * x[m - 1 - p].

    Durbin's recursion runs on all frames at once. A silent frame gives zeros.
    """
    frames = frames.astype(np.float64)
    size = frames.shape[-1]
    lags = np.stack([np.vecdot(frames[:, : size - lag], frames[:, lag:]) for lag in range(order + 1)])
    weights = np.zeros((order, len(frames)))
    error = lags[0] + np.finfo(np.float32).tiny
    for step in range(order):
        known = weights[:step]
        reflection = (lags[step + 1] - np.einsum("pf,pf->f", known, lags[step:0:-1])) / error
        known -= reflection * known[::-1]
        weights[step] = reflection
        error *= 1 - reflection**2
    return weights.T.astype(np.float32)
