// A room's and a wearer's card. Each is built once and then updated in place.

import { command } from "./api.js";
import { timeline } from "./charts.js";
import { chip, h, redraw, sentence, setText, words } from "./dom.js";
import { live, nameOf, trusted } from "./live.js";

const SOUND_SHOWN_MS = 2500;
const QUIETEST_DBFS = -90;

export function roomCard(room) {
  const device = `room/${room.id}`, kinds = Object.keys(room.methods), shell = frame(device, room.id);
  const level = gauge("Level"), scores = kinds.map((kind) => gauge(`${words(kind)} score`));
  const sliders = kinds.map((kind) => slider(device, kind));
  shell.card.append(level.row, ...scores.map(({ row }) => row), ...sliders.map(({ row }) => row), shell.listening);
  const update = () => {
    const state = shell.update(), heard = live[`sound/${room.id}`];
    const sound = Date.now() - heard?.at < SOUND_SHOWN_MS ? heard : {};
    const { level_dbfs: dbfs, floor_dbfs: floor } = { ...state, ...sound };
    if (dbfs == null) level.set(0, null, "–");
    else level.set(1 - dbfs / QUIETEST_DBFS, 1 - floor / QUIETEST_DBFS, `${dbfs} dB`, `, floor ${floor} dB`);
    kinds.forEach((kind, index) => {
      const sensitivity = state[`${kind}_sensitivity`] ?? 50, score = sound[kind] ?? 0;
      const threshold = state[`${kind}_threshold`];
      scores[index].set(score, threshold, dbfs == null ? "–" : `${Math.round(100 * score)}%`, "", score >= threshold);
      sliders[index].set(sensitivity);
    });
  };
  return { card: shell.card, update };
}

export function wearerCard(wearer) {
  const shell = frame(`wearer/${wearer.id}`, wearer.id), now = h("p.big"), detail = h("p.soft"), day = h("div");
  shell.card.append(h("div", now, detail), day, shell.listening);
  const update = () => {
    const state = shell.update(), action = state.action !== "unknown" && state.action;
    setText(now, state.worn === false ? "Not being worn" : words(state.activity || action || "nothing known"));
    const facts = [
      state.activity && action && words(action),
      state.activity && `${Math.round(100 * state.activity_confidence)}% sure`,
      state.still_minutes > 0 && `still for ${state.still_minutes} min`,
    ];
    setText(detail, facts.filter(Boolean).join(" · "));
  };
  const showDay = (spans) => redraw(day, spans, () => timeline(spans, 1440, ["0:00", "6:00", "12:00", "18:00", "24:00"], (minutes) => `${minutes} min`));
  return { card: shell.card, update, showDay };
}

function frame(device, id) {
  const status = h("span"), cause = h("p.trouble");
  const toggle = h("input", { type: "checkbox", role: "switch", onchange: () => send(toggle, device, "listening", toggle.checked ? "ON" : "OFF") });
  const card = h("article.card", { "aria-label": nameOf(id) }, h("div.row.title", h("h3", nameOf(id)), status), cause);
  const update = () => {
    const state = trusted() ? (live[device] ?? {}) : {};
    redraw(status, statusOf(state), () => chip(...statusOf(state)));
    setText(cause, sentence(state.cause ?? ""));
    toggle.disabled = !trusted();
    if (settled(toggle)) toggle.checked = live[device]?.listening ?? false;
    return state;
  };
  return { card, update, listening: h("label.row.spread", "Listening", toggle) };
}

function statusOf(state) {
  if (state.fall) return ["Fall", "bad"];
  if (state.cry) return ["Crying", "warn"];
  if (state.listening === false) return ["Not listening"];
  if (state.problem) return ["Problem", "bad"];
  return state.fall === false || state.cry === false ? ["Clear", "good"] : ["Unknown"];
}

/** A bar with a mark on it: the room's floor, or the score at which it alerts. */
function gauge(label) {
  const filled = h("i"), mark = h("b"), text = h("span", { "aria-hidden": "true" });
  const bar = h("div.bar", { role: "meter", "aria-label": label, "aria-valuemin": 0, "aria-valuemax": 1 }, filled, mark);
  const set = (share, markAt, shown, spoken = "", over = false) => {
    bar.ariaValueNow = Math.min(Math.max(share, 0), 1);
    bar.ariaValueText = bar.title = shown + spoken;
    bar.classList.toggle("over", over);
    filled.style.width = `${100 * bar.ariaValueNow}%`;
    mark.hidden = markAt == null;
    mark.style.left = `${100 * Math.max(markAt, 0)}%`;
    setText(text, shown);
  };
  return { row: h("div.gauge", h("span", { "aria-hidden": "true" }, label), bar, text), set };
}

function slider(device, kind) {
  const text = h("span", { "aria-hidden": "true" });
  const input = h("input", {
    type: "range", min: 0, max: 100, step: 5,
    oninput: () => (input.touchedAt = Date.now() + 5000),
    onchange: () => send(input, device, `${kind}_sensitivity`, input.value),
  });
  const set = (value) => {
    if (settled(input)) input.value = value;
    input.disabled = !trusted();
    setText(text, input.value);
  };
  return { row: h("label.gauge", h("span", `${words(kind)} sensitivity`), input, text), set };
}

// A control keeps what the user chose until the state has had time to agree.
const settled = (control) => !(Date.now() - control.touchedAt < 2000);

function send(control, ...words) {
  control.touchedAt = Date.now();
  return command(...words);
}
