// An incident: open, with its answers; or in a list, with its evidence and the ways to teach from it.

import { command, get, request } from "./api.js";
import { motionTrace, spectrogram } from "./charts.js";
import { button, chip, field, fill, h, redraw, select, sentence, toast, words } from "./dom.js";
import { household, live, nameOf } from "./live.js";

const TONES = { alarm: "bad", suspected: "warn", acknowledged: "warn", crying: "warn", resolved: "good" };
const ANSWERS = {
  suspected: [["im_ok", "I'm OK"], ["help", "I need help"], ["dismiss", "Dismiss"]],
  alarm: [["acknowledge", "I'm on it"], ["resolve", "Resolved"], ["dismiss", "Dismiss"]],
  acknowledged: [["resolve", "Resolved"], ["dismiss", "Dismiss"]],
  crying: [],
};
const REASONS = [["unknown", "Not sure"], ["hunger", "Hunger"], ["sleepiness", "Sleepiness"], ["pain", "Pain"]];

// Times are shown as the home's own clock read them, wherever the browser is.
const atHome = (stamp) => new Date(stamp.slice(0, 19));
const clock = (stamp) => atHome(stamp).toLocaleTimeString([], { timeStyle: "medium" });

export function title(incident) {
  const what = { fall: "Fall", cry: "Crying", inactivity: "No sign of life" }[incident.kind];
  const where = [incident.wearer, incident.room].filter(Boolean).map(nameOf);
  return [`${incident.drill ? "Drill: " : ""}${what}`, ...where].join(" · ");
}

export function openCard(incident) {
  const answer = ([name, text], index) => button(text, () => command("home", name, incident.id), index === 0);
  const snoozed = live.home?.snooze;
  const more = [
    incident.kind === "cry" && button(snoozed ? "End the snooze" : "Snooze pushes", () => command("home", "snooze", snoozed ? "OFF" : "ON")),
    isTeachable(incident) && button(`Not a ${incident.kind}`, () => command("home", `not_a_${incident.kind}`, incident.id)),
  ];
  return h(
    `article.card.${TONES[incident.stage]}`,
    h("div.row.title", h("h3.big", title(incident)), chip(words(incident.stage), TONES[incident.stage])),
    h("p", `Since ${clock(incident.started_at)}${incident.late ? ", reported late" : ""}. `, incident.kind !== "cry" && sentence(incident.why).replace(/\w$/, "$&.")),
    h("div.row", ANSWERS[incident.stage].map(answer), more),
  );
}

export function listed(incident) {
  const summary = h("summary"), facts = h("div"), media = h("div.grid.wide"), lesson = h("div.row.fields");
  const details = h("details.card", { ontoggle: () => details.open && refresh() }, summary, h("div.stack", media, facts, lesson));
  async function refresh() {
    drawSummary((incident = await get("incident", { id: incident.id })));
    fill(facts, factsOf(incident));
    redraw(lesson, [incident.label, incident.true_reason, incident.taught], () => lessonsOf(incident, refresh));
    if (media.clips !== incident.clips.join()) fill(media, await Promise.all(incident.clips.map(evidence)));
    media.clips = incident.clips.join();
    if (!incident.clips.length) fill(media, h("p.soft", Object.keys(incident.clip_orders).length ? "Its clip is on the way." : "It has no clip."));
  }
  function drawSummary({ started_at, stage, label }) {
    const when = atHome(started_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    fill(summary, h("strong", title(incident)), h("time", when), label && chip(words(label)), chip(words(stage), TONES[stage]));
  }
  drawSummary(incident);
  return Object.assign(details, { update: (latest) => (details.open ? refresh() : drawSummary((incident = latest))) });
}

/** Shows these incidents in a list, keeping the elements that are there, open or focused as they are. */
export function showList(list, incidents) {
  list.items ??= new Map();
  const wanted = new Set(incidents.map(({ id }) => id));
  for (const [id, item] of list.items) if (!wanted.has(id) && !item.open && list.items.delete(id)) item.remove();
  let next = null;
  for (const incident of incidents.toReversed()) {
    if (list.items.has(incident.id)) list.items.get(incident.id).update(incident);
    else list.items.set(incident.id, list.insertBefore(listed(incident), next));
    next = list.items.get(incident.id);
  }
}

export const isTeachable = (incident) => Object.keys(incident.heard).length > 0 && !incident.wearer;

export function player(wav, label) {
  return h("audio", { controls: true, "aria-label": label, src: URL.createObjectURL(new Blob([wav], { type: "audio/wav" })) });
}

async function evidence(name) {
  const clip = await request("clip", { name }).catch((error) => error);
  if (clip instanceof Error) return h("p.soft", `${sentence(clip.message)}.`);
  if (name.endsWith(".csv")) return motionTrace(await clip.text());
  const wav = await clip.arrayBuffer();
  return h("div.stack", spectrogram(wav), player(wav, "The clip"));
}

function factsOf(incident) {
  const method = (id) => household.rooms.find((room) => room.id === id)?.methods[incident.kind];
  const signs = Object.entries(incident.heard).map(([room, db]) => `Heard in ${nameOf(room)}, ${Math.round(db)} dB above its floor (${method(room) ?? "network"}).`);
  if (incident.wearer && !incident.drill) signs.push(`Felt by the sensor that ${nameOf(incident.wearer)} wears.`);
  if (signs.length) signs.push(`Confidence ${Math.round(100 * incident.confidence)}%.`);
  const seconds = Math.round(incident.crying.reduce((sum, [start, end]) => sum + end - start, 0));
  const facts = {
    "Why it fired": signs.join(" ") || (incident.drill ? "Someone pressed Test." : "Hours passed with no movement or household sound."),
    Crying: incident.kind === "cry" && `${seconds} s. Reason: ${incident.reason}.`,
    "Who was told": incident.told.map((carer) => household.names[`carer/${carer}`] ?? carer).join(", ") || "No carer.",
    Steps: h("ul", incident.history.map(([at, text]) => h("li", h("span.soft", clock(at)), ` ${sentence(text)}`))),
  };
  return h("dl", Object.entries(facts).map(([name, fact]) => fact && [h("dt", name), h("dd", fact)]));
}

function lessonsOf(incident, refresh) {
  if (incident.kind === "inactivity" || incident.drill) return [];
  const teach = async (name, payload) => {
    await command("home", name, payload);
    toast("Noted.");
    await refresh();
  };
  const choice = (text, name, label) =>
    h("button", { type: "button", "aria-pressed": String(incident.label === label), onclick: () => teach(name, incident.id) }, text);
  const reason = select(REASONS, ({ target }) => teach("reason", `${incident.id} ${target.value}`), incident.true_reason);
  return [
    choice(`A real ${incident.kind}`, "confirm", "confirmed"),
    choice(`Not a ${incident.kind}`, `not_a_${incident.kind}`, "rejected"),
    incident.kind === "cry" && incident.label !== "rejected" && field("Why the baby cried", reason),
  ];
}
