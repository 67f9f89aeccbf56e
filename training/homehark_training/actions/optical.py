"""The orientation filter against optical motion capture: BROAD trials and RepoIMU's pendulum."""

from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.spatial.transform import Rotation, Slerp

from homehark_features.actions.align import RATE_HZ, STEP, Aligner
from homehark_features.actions.calibration import mounting
from homehark_features.actions.joints import Joint
from homehark_features.actions.orientation import OrientationFilter
from homehark_shared.arrays import Floats
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.motion import Samples

NORTH_FIRST_TO_EAST_FIRST = Rotation.from_euler("z", 90, degrees=True)
SETTLE_S = 4.0


def errors_deg(corpus: Path) -> dict[str, float]:
    """For every trial in a corpus folder or its `orientation` folder."""
    folder = corpus / "orientation" if (corpus / "orientation").is_dir() else corpus
    errors = {f"BROAD {path.stem}": broad_error_deg(path) for path in sorted(folder.glob("*.mat"))}
    hinges = {}
    for trial, segments in groupby(
        sorted(folder.glob("Pendulum_*.csv")), lambda path: path.stem.split("_Segment")[0]
    ):
        for number, error in enumerate(hinge_errors_deg(list(segments)), 1):
            hinges[f"{trial}, hinge {number}"] = error
    if hinges:
        hinges["Pendulum, all hinges"] = float(np.sqrt(np.mean(np.square(list(hinges.values())))))
    if not errors | hinges:
        raise HomeharkError(f"{folder} holds no BROAD trial and no RepoIMU pendulum")
    return errors | hinges


def track(samples: Samples) -> tuple[Floats, Floats]:
    """Times and attitudes, through the alignment and the filter that a wearer's sensors pass."""
    aligner = Aligner(["back"])
    steps = [*aligner.push("back", samples), *aligner.flush()]
    orientation = OrientationFilter()
    orientation.start(steps[0][1]["back"])
    attitudes = np.concatenate([orientation.push(blocks["back"]) for _, blocks in steps])
    return (steps[0][0] * STEP + np.arange(len(attitudes))) / RATE_HZ, attitudes


def broad_error_deg(path: Path) -> float:
    """RMS of the whole rotation between estimate and reference, heading included, while the sensor moves."""
    try:
        trial = loadmat(path, squeeze_me=True)
        time_s = np.arange(len(trial["imu_acc"])) / trial["sampling_rate"]
        samples = Samples(time_s=time_s, acc=trial["imu_acc"], gyro=trial["imu_gyr"], mag=trial["imu_mag"])
        scored = trial["movement"].astype(bool) & np.isfinite(trial["opt_quat"]).all(axis=1)
    except Exception as error:  # SciPy's reader raises many kinds.
        raise HomeharkError(f"{path} is not a BROAD trial: {error}") from error
    at_s, attitudes = track(samples)
    scored &= time_s <= at_s[-1]
    estimate = NORTH_FIRST_TO_EAST_FIRST * Slerp(at_s, Rotation.from_matrix(attitudes))(time_s[scored])
    reference = Rotation.from_quat(np.roll(trial["opt_quat"][scored], -1, axis=1))
    return _rms_deg((estimate * reference.inv()).magnitude())


def hinge_errors_deg(segments: list[Path]) -> list[float]:
    """RMS error of the angle between each two neighbouring segments, zeroed at the start."""
    tables = [_read_segment(path) for path in segments]
    tracks = [track(Samples(time_s=t[:, 0], acc=t[:, 5:8], gyro=t[:, 8:11], mag=t[:, 11:14])) for t in tables]
    start_s = max(table[0, 0] for table in tables)
    end_s = min(*(table[-1, 0] for table in tables), *(at_s[-1] for at_s, _ in tracks))
    time_s = np.arange(np.ceil(start_s * RATE_HZ), end_s * RATE_HZ - 1) / RATE_HZ
    estimates = [
        Slerp(at_s, Rotation.from_matrix(attitudes))(time_s).as_matrix() for at_s, attitudes in tracks
    ]
    references = [Slerp(t[:, 0], Rotation.from_quat(t[:, [2, 3, 4, 1]]))(time_s) for t in tables]
    errors = []
    for estimate, (upper, lower) in zip(pairwise(estimates), pairwise(references), strict=True):
        true = np.unwrap((upper.inv() * lower).as_euler("ZYX")[:, 0])
        measured = _as_elbow(*estimate)
        errors.append(_rms_deg((measured - measured[0] - (true - true[0]))[time_s > SETTLE_S]))
    return errors


def _as_elbow(upper: Floats, lower: Floats) -> Floats:
    """The pendulum hangs at rest, its sensors facing along the hinges, like a standing wearer's arm."""
    upper, lower = (segment @ mounting("forearm", segment[0, 2]) for segment in (upper, lower))
    elbow = Joint("elbow")
    flexion_deg = [
        elbow.angles_deg(upper[start : start + STEP], lower[start : start + STEP], drifting=False)[:, 0]
        for start in range(0, len(upper), STEP)
    ]
    return np.asarray(np.radians(np.concatenate(flexion_deg)))


def _read_segment(path: Path) -> Floats:
    try:
        table = np.loadtxt(path, delimiter=";", skiprows=2, usecols=range(14), ndmin=2)
    except (OSError, ValueError) as error:
        raise HomeharkError(f"{path} is not a RepoIMU segment: {error}") from error
    return np.asarray(table[np.unique(table[:, 0], return_index=True)[1]])


def _rms_deg(errors: Floats) -> float:
    return float(np.degrees(np.sqrt(np.mean(errors**2))))
