"""Motion as phone apps push and export it."""

import numpy as np

from homehark_shared.messages.motion import Samples

G = 9.80665
EPOCH_NS = 1_700_000_000 * 10**9


def still(seconds, rate_hz=50):
    """A sensor that lies face up and trembles."""
    time_s = np.arange(round(seconds * rate_hz)) / rate_hz
    noise = np.random.default_rng(0).normal(0, 0.05, (2, len(time_s), 3)).round(3)
    return Samples(time_s=time_s, acc=noise[0] + [0, 0, 9.81], gyro=noise[1])


def sensors(samples, platform):
    """Sensor Logger's readings by name, on `ios`, `android` (no gravity), `standardised` or `watch`."""
    pull = np.column_stack(
        [np.convolve(np.pad(axis, 12, "edge"), np.ones(25) / 25, "valid") for axis in samples.acc.T]
    )
    gravity = G * pull / np.linalg.norm(pull, axis=1, keepdims=True)
    linear = samples.acc - gravity
    if platform == "android":
        return {"Accelerometer": linear, "TotalAcceleration": samples.acc, "Gyroscope": samples.gyro}
    if platform == "watch":
        return {"acceleration": -linear / G, "gravity": -gravity / G, "rotationRate": samples.gyro}
    sign = -1 if platform == "ios" else 1
    return {"Accelerometer": sign * linear, "Gravity": sign * gravity, "Gyroscope": samples.gyro}


def pushes(samples, platform, *, batch_s=1.0, device="phone"):
    """Sensor Logger's messages."""
    readings, batches = sensors(samples, platform), {}
    for at, time_s in enumerate(samples.time_s):
        if platform == "watch":
            flat = {
                name + axis: one
                for name, xyz in readings.items()
                for axis, one in zip("XYZ", xyz[at].tolist(), strict=True)
            }
            named = {"wrist motion": flat}
        else:
            named = {
                name.lower(): dict(zip("xyz", xyz[at].tolist(), strict=True))
                for name, xyz in readings.items()
            }
        batches.setdefault(int(time_s // batch_s), []).extend(
            {"name": name, "time": EPOCH_NS + round(time_s * 1e9), "values": values}
            for name, values in named.items()
        )
    return [
        {"messageId": number, "sessionId": "session", "deviceId": device, "payload": payload}
        for number, payload in enumerate(batches.values())
    ]


def write_table(path, headings, *columns, separator=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(
        path, np.column_stack(columns), "%.17g", separator, header=separator.join(headings), comments=""
    )
    return path


def write_plain(path, samples):
    return write_table(
        path, ["time", "ax", "ay", "az", "gx", "gy", "gz"], samples.time_s, samples.acc, samples.gyro
    )


def write_sensor_logger(folder, samples, platform):
    times, readings = (EPOCH_NS + samples.time_s * 1e9, samples.time_s), sensors(samples, platform)
    if platform == "watch":
        headings = [name + axis for name in readings for axis in "XYZ"]
        write_table(
            folder / "WristMotion.csv", ["time", "seconds_elapsed", *headings], *times, *readings.values()
        )
    else:
        for name, xyz in readings.items():
            write_table(
                folder / f"{name}.csv", ["time", "seconds_elapsed", "z", "y", "x"], *times, xyz[:, ::-1]
            )
    system, standardised = (
        "android" if platform == "android" else "ios",
        str(platform == "standardised").lower(),
    )
    (folder / "Metadata.csv").write_text(f"version,platform,standardisation\n3,{system},{standardised}\n")
    (folder / "Annotation.csv").touch()
    return folder


def write_phyphox(folder, samples):
    for name, unit, xyz in [("Accelerometer", "m/s^2", samples.acc), ("Gyroscope", "rad/s", samples.gyro)]:
        headings = ['"Time (s)"', *(f'"{axis} ({unit})"' for axis in "XYZ")]
        write_table(folder / f"{name}.csv", headings, samples.time_s, xyz, separator=";")
    return folder


def write_physics_toolbox(path, samples):
    headings = ["time", "gFx", "gFy", "gFz", "ax", "ay", "az", "wx", "wy", "wz"]
    linear = sensors(samples, "android")["Accelerometer"]
    return write_table(path, headings, samples.time_s, samples.acc / G, linear, samples.gyro)
