"""Which way is down, whatever the sensor is doing."""

import numpy as np

from homehark_shared.arrays import Array, Floats

RATE_HZ = 50
"""Every sensor is resampled to this; the slides' 32 to 512 samples at 100 Hz are 16 to 256 here."""
GRAVITY_M_S2 = 9.81


def length(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(dot(vectors, vectors)))


def dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i->...", a, b))


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(length(vectors), 1e-9)[..., None]


def angle(a: Floats, b: Floats) -> Floats:
    """Between unit vectors, in radians. From the chord, which unlike the cosine keeps small angles exact."""
    return np.asarray(2 * np.arcsin(np.minimum(length(a - b) / 2, 1)))


def rotations(gyro: Floats) -> Floats:
    """(n, 3, 3) matrices from the sensor's axes at each sample to fixed axes, by integrating (n, 3) rad/s.

    The fixed axes are arbitrary and drift, so they serve only to compare moments a few seconds apart.
    """
    half = gyro / (2 * RATE_HZ)
    size = length(half)
    x, y, z = (half * np.sinc(size / np.pi)[:, None]).T
    # A quaternion is a pair of complex numbers, and a running product takes log(n) vectorised passes.
    a, b = np.cos(size) + 1j * x, y + 1j * z
    for shift in 2 ** np.arange((len(a) - 1).bit_length()):
        a0, b0, a1, b1 = a[:-shift], b[:-shift], a[shift:], b[shift:]
        a[shift:], b[shift:] = a0 * a1 - b0 * b1.conj(), a0 * b1 + b0 * a1.conj()
    top, plus, minus = 2 * a.conj() * b, a * a + b * b, a * a - b * b
    side = 2 * a * b
    rows: Array = np.array(
        [
            [abs(a) ** 2 - abs(b) ** 2, -top.imag, top.real],
            [side.imag, plus.real, -minus.imag],
            [-side.real, plus.imag, minus.real],
        ]
    )
    return np.ascontiguousarray(rows.transpose(2, 0, 1))


def steadied(signal: Floats) -> Floats:
    """Acceleration in axes that do not turn with the sensor, where its mean over a few seconds is gravity.

    Without a gyroscope (all zeros) these are the sensor's own axes, and the mean is a plain low-pass filter.
    """
    acc, gyro = signal[:, :3], signal[:, 3:6]
    return dot(rotations(gyro), acc[:, None, :]) if gyro.any() else acc
