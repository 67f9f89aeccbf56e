// Streams this browser's microphone to a room. It carries on across pages until it is stopped.

import { socket } from "./api.js";

const MAX_UNSENT_BYTES = 160_000;
const REFUSED = 4000;

export const microphone = { room: null, trouble: "", stop() {} };

export async function startMicrophone(room) {
  microphone.stop();
  if (!navigator.mediaDevices) throw new Error("Browsers share a microphone only with localhost or an https address.");
  // What suits a phone call would flatten a thud and filter out a cry.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio });
  const context = new AudioContext({ sampleRate: 16000 });
  let connection, stopped = false;
  const stop = (trouble = "") => {
    if (stopped) return;
    stopped = true;
    stream.getTracks().forEach((track) => track.stop());
    context.close();
    connection?.close();
    Object.assign(microphone, { room: null, trouble });
  };
  const connect = () => {
    if (stopped) return;
    connection = socket(`microphone/${room}`);
    connection.onclose = ({ code, reason }) => (code === REFUSED ? stop(reason) : setTimeout(connect, 2000));
  };
  Object.assign(microphone, { room, trouble: "", stop });
  try {
    await context.audioWorklet.addModule("static/pcm-worklet.js");
    const worklet = new AudioWorkletNode(context, "pcm", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
    worklet.port.onmessage = ({ data }) => connection.readyState === WebSocket.OPEN && connection.bufferedAmount < MAX_UNSENT_BYTES && connection.send(data);
    context.createMediaStreamSource(stream).connect(worklet);
    connect();
  } catch (error) {
    stop(`This browser cannot record at 16 kHz: ${error.message}`);
  }
}
