"""`peer.py MODEL URL...`: the shape of Frigate's audio path, to measure against.

One process; per room an ffmpeg child, a thread and a YAMNet interpreter; Frigate's default gate.
Frigate's video, MQTT and database are left out, which favours it. Prints a line per scored window.
"""

import subprocess
import sys
import threading

import numpy as np
from ai_edge_litert.interpreter import Interpreter

WINDOW = 15_600
MIN_VOLUME = 500


def listen(model: str, url: str) -> None:
    yamnet = Interpreter(model_path=model, num_threads=2)
    yamnet.allocate_tensors()
    waveform, scores = yamnet.get_input_details()[0]["index"], yamnet.get_output_details()[0]["index"]
    source = ["-rtsp_transport", "tcp", "-timeout", "10000000", "-i", url]
    pcm = ["-vn", "-threads", "1", "-f", "s16le", "-ar", "16000", "-ac", "1", "pipe:"]
    ffmpeg = subprocess.Popen(
        ["ffmpeg", "-v", "error", "-threads", "1", *source, *pcm], stdout=subprocess.PIPE
    )
    assert ffmpeg.stdout
    ffmpeg.stdout.read(2 * WINDOW)
    print("listening", flush=True)
    while len(chunk := ffmpeg.stdout.read(2 * WINDOW)) == 2 * WINDOW:
        samples = np.frombuffer(chunk, np.int16).astype(np.float32)
        if np.sqrt(np.mean(samples**2)) < MIN_VOLUME:
            continue
        yamnet.set_tensor(waveform, samples / 32768)
        yamnet.invoke()
        print("scored", yamnet.get_tensor(scores).argmax(), flush=True)


if __name__ == "__main__":
    for url in sys.argv[2:]:
        threading.Thread(target=listen, args=(sys.argv[1], url)).start()
