// Gathers the microphone's samples into quarter seconds of 16-bit PCM.

registerProcessor("pcm", class extends AudioWorkletProcessor {
  block = new Int16Array(4000);
  filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.block[this.filled++] = Math.max(-32768, Math.min(32767, Math.round(sample * 32768)));
      if (this.filled === this.block.length) {
        this.port.postMessage(this.block);
        this.filled = 0;
      }
    }
    return true;
  }
});
