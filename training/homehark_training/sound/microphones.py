"""What cheap microphones and cameras do to sound."""

from collections.abc import Callable

import av
import numpy as np
from scipy import signal

from homehark_shared.arrays import Floats
from homehark_shared.messages.sound import RATE_HZ


def g711(samples: Floats) -> Floats:
    """8 kHz, 8 bits on the mu-law curve."""
    narrow = signal.resample_poly(samples, 1, 2).clip(-1, 1)
    steps = np.rint(np.log1p(255 * np.abs(narrow)) / np.log(256) * 127)
    heard: Floats = signal.resample_poly(np.sign(narrow) * (256 ** (steps / 127) - 1) / 255, 2, 1)
    return heard


def aac(samples: Floats) -> Floats:
    """24 kbit/s."""
    encoder = av.AudioCodecContext.create("aac", "w")
    assert isinstance(encoder, av.AudioCodecContext)
    encoder.sample_rate, encoder.layout, encoder.format, encoder.bit_rate = RATE_HZ, "mono", "fltp", 24_000
    encoder.options = {"aac_coder": "fast"}
    frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "fltp", "mono")
    frame.sample_rate = RATE_HZ
    packets = encoder.encode(frame) + encoder.encode(None)
    decoder = av.AudioCodecContext.create("aac", "r")
    assert isinstance(decoder, av.AudioCodecContext)
    decoder.extradata = encoder.extradata
    decoded = [out.to_ndarray()[0] for packet in packets for out in decoder.decode(packet)]
    return np.concatenate(decoded[1:])[: len(samples)]


def automatic_gain(samples: Floats) -> Floats:
    """Aims at -20 dBFS with up to 24 dB of gain, following the level over a quarter of a second."""
    pole = 1 - 4 / RATE_HZ
    level = np.sqrt(signal.lfilter([1 - pole], [1, -pole], np.square(samples)))
    heard: Floats = samples * 0.1 / np.maximum(level, 0.1 / 16)
    return heard


def high_pass(samples: Floats) -> Floats:
    heard: Floats = signal.sosfilt(signal.butter(2, 500, "highpass", fs=RATE_HZ, output="sos"), samples)
    return heard


def clipping(samples: Floats) -> Floats:
    """The loudest sample is 12 dB over full scale."""
    heard: Floats = (samples * 4 / np.abs(samples).max()).clip(-1, 1)
    return heard


MICROPHONES: dict[str, Callable[[Floats], Floats]] = {
    "G.711": g711,
    "20 dB less gain": lambda samples: samples / 10,
    "AAC": aac,
    "automatic gain": automatic_gain,
    "500 Hz high-pass": high_pass,
    "clipping": clipping,
}
