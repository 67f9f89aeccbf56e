// Timelines, the crying chart, spectrograms and motion traces.

import { h, words } from "./dom.js";

const COLOURS = {
  lying: "#7c6fd0", sitting: "#4d9de0", standing: "#2bb3a3", walking: "#7cb342", running: "#e6a700", jumping: "#f07f2e",
  getting_up: "#94a3b8", getting_down: "#64748b", falling: "#dc3545", fall: "#dc3545", cry: "#e6a700",
};
const colour = (label) => COLOURS[label] ?? `hsl(${[...label].reduce((sum, c) => sum * 7 + c.charCodeAt(0), 0) % 360} 50% 52%)`;
const percent = (share) => `${100 * Math.min(Math.max(share, 0), 1)}%`;

/** Spans are [start, end, label] within 0 to `length`; `amount` words a total for the key. */
export function timeline(spans, length, ticks, amount) {
  const totals = new Map();
  for (const [start, end, label] of spans) totals.set(label, (totals.get(label) ?? 0) + end - start);
  const marks = spans.map(([start, end, label]) =>
    h("i", { title: words(label), style: { left: percent(start / length), width: percent((end - start) / length), background: colour(label) } }),
  );
  const key = [...totals].map(([label, total]) => h("span.key", h("i", { style: { background: colour(label) } }), `${words(label)} ${amount(total)}`));
  const picture = h("div", { "aria-hidden": "true" }, h("div.timeline", marks), h("div.ticks", ticks.map((tick) => h("span", tick))));
  return h("figure", picture, h("figcaption.row", key));
}

/** `days` maps a date to its 24 hours' seconds of crying. */
export function cryChart(days) {
  const most = Math.max(60, ...Object.values(days).flat());
  const minutes = (seconds) => (seconds && seconds < 60 ? `${seconds} s` : `${Math.round(seconds / 60)} min`);
  const rows = Object.entries(days).flatMap(([day, hours]) => {
    const name = new Date(`${day}T12:00`).toLocaleDateString([], { weekday: "short", day: "numeric" });
    const cells = hours.map((seconds, hour) => {
      const label = `${name}, ${hour}:00: ${minutes(seconds)}`;
      const spoken = seconds ? { role: "img", "aria-label": label } : {};
      return h("i", { title: label, ...spoken, style: { "--share": percent(seconds && 0.25 + (0.75 * seconds) / most) } });
    });
    return [h("span", name), ...cells, h("span", minutes(hours.reduce((a, b) => a + b)))];
  });
  const hours = [0, 6, 12, 18].map((hour) => h("b", { "aria-hidden": "true" }, `${hour}:00`));
  return h("div.heat", { role: "group", "aria-label": "Crying by hour and day" }, h("span"), hours, h("span"), rows);
}

/** From a clip as notify writes it: a 44-byte header, then 16 kHz 16-bit samples. */
export function spectrogram(wav) {
  const samples = new Int16Array(wav, 44), size = 256, bins = size / 2, width = 400;
  const cos = Float32Array.from({ length: size }, (_, n) => Math.cos((2 * Math.PI * n) / size));
  const levels = new Float32Array(width * bins);
  for (let x = 0; x < width; x++) {
    const start = Math.floor((x * (samples.length - size)) / width);
    const frame = cos.map((c, n) => samples[start + n] * (1 - c));
    for (let bin = 0; bin < bins; bin++) {
      let real = 0, imaginary = 0;
      for (let n = 0; n < size; n++) {
        real += frame[n] * cos[(bin * n) & (size - 1)];
        imaginary += frame[n] * cos[(bin * n + size / 4) & (size - 1)];
      }
      levels[(bins - 1 - bin) * width + x] = 10 * Math.log10(real ** 2 + imaginary ** 2 + 1);
    }
  }
  const top = levels.reduce((a, b) => Math.max(a, b)), image = new ImageData(width, bins);
  levels.forEach((level, at) => {
    const t = Math.max(0, 1 - (top - level) / 65);
    image.data.set([16 + 420 * t ** 1.8, 18 + 237 * t ** 1.5, 40 + 480 * t * (1 - t) + 90 * t ** 6, 255], 4 * at);
  });
  const canvas = h("canvas", { width, height: bins, role: "img", "aria-label": "Spectrogram of the clip" });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return h("figure", canvas, h("figcaption", `${Math.round(samples.length / 16000)} s of sound, from 0 to 8 kHz`));
}

export function motionTrace(csv) {
  const rows = csv.trim().split("\n").slice(1).map((line) => line.split(",").map(Number));
  const points = rows.map(([time, x, y, z]) => [time, Math.hypot(x, y, z) / 9.81]);
  const peak = Math.max(...points.map(([, g]) => g)), top = Math.max(2, 1.1 * peak);
  const caption = `10 s of acceleration, peaking at ${peak.toFixed(1)} g`;
  const line = h("polyline", { points: points.map(([time, g]) => `${time},${top - g}`).join(" ") });
  const svg = h("svg.trace", { viewBox: `0 0 10 ${top}`, preserveAspectRatio: "none", role: "img", "aria-label": "Motion trace" }, line);
  return h("figure", svg, h("figcaption", caption));
}
