"""Rotation matrices, any number at once. SciPy has these, but costs a live service 40 MB to import."""

import numpy as np

from homehark_shared.arrays import Floats

_EYE = np.eye(3)
_CROSS = np.cross(_EYE[None], _EYE[:, None]).reshape(3, 9)


def cross_matrix(vectors: Floats) -> Floats:
    """(..., 3) to the (..., 3, 3) that takes the cross product with each vector."""
    return (vectors @ _CROSS).reshape(*vectors.shape, 3)


def from_vector(vectors: Floats) -> Floats:
    """Rotation vectors (..., 3) in radians to matrices (..., 3, 3)."""
    angle = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)) + 1e-30
    axis = cross_matrix(vectors / angle)
    angle = angle[..., None]
    return np.asarray(_EYE + np.sin(angle) * axis + (1 - np.cos(angle)) * (axis @ axis))


def about_vertical(angle: float) -> Floats:
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])


def frame(up: Floats, ahead: Floats) -> Floats:
    """Columns x, y, z, with z along `up` and x as near to `ahead` as a right angle allows."""
    z = up / np.linalg.norm(up)
    x = ahead - (ahead @ z) * z
    x /= np.linalg.norm(x)
    return np.stack([x, cross_matrix(z) @ x, z], axis=1)


def chain(turns: Floats) -> Floats:
    """Running products of (n, 3, 3), in place, by doubling."""
    span = 1
    while span < len(turns):
        turns[span:] = turns[:-span] @ turns[span:]
        span *= 2
    return turns


def to_quaternions(matrices: Floats) -> Floats:
    """(n, 3, 3) to (n, 4) as w, x, y, z, each of either sign."""
    trace = np.trace(matrices, axis1=1, axis2=2)
    outer = np.empty((len(matrices), 4, 4))  # Four times the quaternion's outer product with itself.
    outer[:, 0, 0] = 1 + trace
    outer[:, 0, 1:] = outer[:, 1:, 0] = matrices.reshape(-1, 9) @ _CROSS.T
    outer[:, 1:, 1:] = matrices + matrices.transpose(0, 2, 1) + (1 - trace)[:, None, None] * _EYE
    rows = outer[np.arange(len(outer)), np.diagonal(outer, axis1=1, axis2=2).argmax(axis=1)]
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))
