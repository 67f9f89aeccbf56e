"""A simulated body with known joint angles, wearing five noisy sensors. Its geometry is its own."""

import numpy as np
from scipy.spatial.transform import Rotation

from homehark_shared.messages.actions import ANGLES
from homehark_shared.messages.motion import Samples

RATES_HZ = {"back": 50, "upper_arm": 100, "forearm": 64, "thigh": 40, "shank": 119}
FACES = {
    "back": [-1, 0, 0],
    "upper_arm": [0, -1, 0],
    "forearm": [0, -1, 0],
    "thigh": [1, 0, 0],
    "shank": [1, 0, 0],
}
FIELD = [20.0, 0.0, -44.0]
STAND_S = 6.0
TICK_S = 0.002


def swings(peak_deg, period_s, start_s=STAND_S, times=np.inf):
    """From zero to the peak and back, so many times."""
    return lambda t: peak_deg * np.sin(np.pi * np.clip((t - start_s) / period_s, 0, times)) ** 2


def holds(angle_deg, start_s=STAND_S, over_s=1.0):
    return swings(angle_deg, 2 * over_s, start_s, 0.5)


def together(*moves):
    return lambda t: sum(move(t) for move in moves)


ACTIONS = {
    "cooking": {"elbow_flexion": together(holds(70), swings(25, 0.9)), "shoulder_rotation": swings(35, 0.9)},
    "grooming": {"shoulder_flexion": holds(100), "elbow_flexion": together(holds(60), swings(60, 1.6))},
    "squatting": {
        "hip_flexion": swings(90, 3),
        "knee_flexion": swings(100, 3),
        "spine_flexion": swings(25, 3),
    },
    "sitting": {"hip_flexion": holds(85), "knee_flexion": holds(90)},
}


class Body:
    """`moves` maps an angle's name to its degrees as a function of time. The others stay at zero."""

    def __init__(self, moves, seed=0, facing_deg=40):
        self._moves = moves
        self._seed = seed
        self._facing = Rotation.from_euler("z", facing_deg, degrees=True)

    def angles(self, time_s):
        return {name: self._moves.get(name, np.zeros_like)(time_s) for name in ANGLES}

    def sensors(self, seconds, *, magnetometer=True, strapped=0, askew_deg=0):
        """`strapped` seeds which way up each sensor is worn; each faces up to `askew_deg` off its mark."""
        random, straps = np.random.default_rng(self._seed), np.random.default_rng(strapped)
        found = {}
        for placement, rate_hz in RATES_HZ.items():
            time_s = np.arange(random.uniform(0, 0.02), seconds, 1 / rate_hz)
            face = np.array(FACES[placement])
            flat = Rotation.from_matrix(np.column_stack([np.cross([0, 0, 1], face), [0, 0, 1], face]))
            worn = flat * Rotation.from_euler(
                "zxy", straps.uniform(-1, 1, 3) * [180, 12, askew_deg], degrees=True
            )
            (before, a), (now, b), (after, c) = (
                self._pose(time_s + dt, placement) for dt in (-TICK_S, 0, TICK_S)
            )
            to_sensor = (now * worn).inv()
            acc = to_sensor.apply((a - 2 * b + c) / TICK_S**2 + [0, 0, 9.81])
            gyro = to_sensor.apply((after * before.inv()).as_rotvec() / (2 * TICK_S))
            mag = to_sensor.apply(FIELD) + random.normal(0, 0.5, acc.shape)
            found[placement] = Samples(
                time_s=time_s,
                acc=acc + random.normal(0, 0.03, 3) + random.normal(0, 0.05, acc.shape),
                gyro=gyro * random.normal(1, 0.003, 3)
                + random.normal(0, 0.01, 3)
                + random.normal(0, 0.005, acc.shape),
                mag=mag if magnetometer else None,
            )
        return found

    def _pose(self, time_s, placement):
        """A segment's attitude (x ahead, y left, z up) and where its sensor is."""
        angle = {name: np.radians(series) for name, series in self.angles(time_s).items()}
        zero = np.zeros_like(time_s)

        def turn(x=zero, y=zero, z=zero):
            return Rotation.from_rotvec(np.column_stack([x, y, z]))

        segment = self._facing * turn(z=angle["spine_rotation"])
        segment *= turn(angle["spine_lateral_flexion"], angle["spine_flexion"])
        if placement == "back":
            return segment, segment.apply([-0.1, 0, 0.3])
        if placement in ("upper_arm", "forearm"):
            joint = segment.apply([0, -0.2, 0.5])
            segment *= turn(-angle["shoulder_abduction"], -angle["shoulder_flexion"]) * turn(
                z=angle["shoulder_rotation"]
            )
            if placement == "forearm":
                joint += segment.apply([0, 0, -0.3])
                segment *= turn(y=-angle["elbow_flexion"]) * turn(z=angle["forearm_pronation"])
        else:
            joint = segment.apply([0, 0.1, 0])
            segment *= turn(angle["hip_abduction"], -angle["hip_flexion"]) * turn(z=-angle["hip_rotation"])
            if placement == "shank":
                joint += segment.apply([0, 0, -0.42])
                segment *= turn(y=angle["knee_flexion"]) * turn(z=-angle["knee_rotation"])
        return segment, joint + segment.apply([0, 0, -0.2])


def between(samples, start_s, end_s, shift_s=0.0):
    rows = (samples.time_s >= start_s) & (samples.time_s < end_s)
    gyro, mag = (None if values is None else values[rows] for values in (samples.gyro, samples.mag))
    return Samples(time_s=samples.time_s[rows] + shift_s, acc=samples.acc[rows], gyro=gyro, mag=mag)


def write_recording(folder, sensors):
    folder.mkdir(parents=True, exist_ok=True)
    for placement, samples in sensors.items():
        columns = [samples.time_s, samples.acc, samples.gyro, *([] if samples.mag is None else [samples.mag])]
        header = "time,ax,ay,az,gx,gy,gz" + ",mx,my,mz" * (samples.mag is not None)
        np.savetxt(
            folder / f"{placement}.csv", np.column_stack(columns), "%.4f", ",", header=header, comments=""
        )
    return folder
