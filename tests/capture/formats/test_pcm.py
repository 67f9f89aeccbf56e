import io

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homehark_capture.formats.pcm import Chunk, Resampler, read_raw, read_wav
from homehark_shared.errors import HomeharkError
from tests.rigs.devices import pcm, pitch_hz, tone, wav

SOUND = pcm(tone(0.05))


def written_by_ffmpeg(codec, layout):
    with av.open(buffer := io.BytesIO(), "w", format="wav") as output:
        track = output.add_stream(codec, 16_000, layout=layout)
        channels = track.layout.nb_channels
        frame = av.AudioFrame.from_ndarray(SOUND.repeat(channels)[None], format="s16", layout=layout)
        frame.sample_rate = 16_000
        output.mux([*track.encode(frame), *track.encode(None)])
    return buffer.getvalue()


@pytest.mark.parametrize("layout", ["mono", "stereo", "quad"])
@pytest.mark.parametrize("codec", ["pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_s32le", "pcm_f32le", "pcm_f64le"])
def test_any_plain_wav_gives_the_same_sound(codec, layout):
    samples = read_wav(written_by_ffmpeg(codec, layout)).samples
    assert np.abs(samples - SOUND).max() <= (256 if codec == "pcm_u8" else 0)


@pytest.mark.parametrize("size", [b"\0\0\0\0", b"\xff\xff\xff\xff"])
def test_a_wav_whose_recorder_left_the_size_unset_is_read_to_its_end(size):
    data = wav(SOUND)
    assert np.array_equal(read_wav(data[:40] + size + data[44:]).samples, SOUND)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (written_by_ffmpeg("pcm_mulaw", "mono"), "compressed"),
        (wav(SOUND)[:30], "cut short"),
        (wav(SOUND, rate_hz=100), "100 Hz is outside"),
        (b"hello", "not a WAV file"),
    ],
)
def test_a_wav_that_cannot_be_read_says_why(data, cause):
    with pytest.raises(HomeharkError, match=cause):
        read_wav(data)


def test_half_a_sample_is_refused_as_all_that_follows_would_be_noise():
    with pytest.raises(HomeharkError, match="whole number of 16-bit samples"):
        read_raw(b"\0\0\0", 16_000, 16, 1)


@given(st.sampled_from([8000, 22_050, 44_100, 48_000]), st.lists(st.integers(0, 8000), max_size=8))
def test_resampling_does_not_depend_on_where_the_chunks_are_cut(rate_hz, cuts):
    def resampled(pieces):
        resample = Resampler()
        return np.concatenate([*(resample(Chunk(piece, rate_hz)) for piece in pieces), resample.rest()])

    sound = pcm(tone(1, rate_hz))
    whole = resampled([sound])
    assert (len(whole), pitch_hz(whole)) == (16_000, 440)
    assert np.array_equal(resampled(np.split(sound, sorted(cuts))), whole)
