"""Matching pursuit over Cheffena's dictionary of Gabor atoms."""

from functools import cache

import numpy as np

from homehark_shared.arrays import Floats


@cache
def gabor_atoms(size: int) -> Floats:
    """(8 scales × 4 positions × 35 frequencies, size), each of unit length."""
    scale = 2.0 ** np.arange(1, 9)[:, None, None, None]
    offset = np.arange(size) - np.array([0, 64, 128, 192])[:, None, None]
    cycles_per_sample = 0.5 * (np.arange(1, 36)[:, None] / 35) ** 2.6
    atoms = np.exp(-np.pi * (offset / scale) ** 2) * np.cos(2 * np.pi * cycles_per_sample * offset)
    atoms = atoms.reshape(-1, size)
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    atoms[np.abs(atoms) < 1e-9] = 0  # Denormal tails would slow every product.
    unit: Floats = atoms.astype(np.float32)
    return unit


def matching_pursuit(frames: Floats, steps: int) -> Floats:
    """(frames, size) to the same shape: each frame as the sum of its `steps` greedily chosen atoms."""
    size = frames.shape[-1]
    atoms, overlaps = gabor_atoms(size), _overlaps(size)
    # Subtracting an atom changes the residual's inner products by that atom's overlaps with the others.
    products = frames @ atoms.T
    approximation = np.zeros_like(frames)
    for _ in range(steps):
        best = np.abs(products).argmax(axis=1)
        gains = np.take_along_axis(products, best[:, None], axis=1)
        approximation += gains * atoms[best]
        products -= gains * overlaps[best]
    return approximation


@cache
def _overlaps(size: int) -> Floats:
    return gabor_atoms(size) @ gabor_atoms(size).T
