// What an installer does last: the doctor, a walk test, and a drill for each carer.

import { command, post, request } from "./api.js";
import { button, chip, download, field, fill, h, redraw, select, sentence, setText, table, toast } from "./dom.js";
import { follow, household, nameOf } from "./live.js";

const CLEAR_DB = 15;
const ONE_CLAP_MS = 2500;

const card = (title, about, ...rest) => h("article.card", { "aria-label": title }, h("h3", title), h("p.soft", about), ...rest);

export function doctor() {
  const findings = h("div.stack", { "aria-live": "polite" });
  const run = async ({ target }) => {
    target.disabled = true;
    fill(findings, h("p", "Checking. It listens to every source for 12 s."));
    const shown = post("doctor").then((found) => found.map(([well, text]) => h("p", well ? chip("OK", "good") : chip("Fix", "bad"), ` ${sentence(text)}`)));
    fill(findings, await shown.catch((error) => h("p.trouble", sentence(error.message))));
    target.disabled = false;
  };
  return card("Doctor", "Checks the broker, Home Assistant, each phone and each source.", h("div", button("Run the doctor", run)), findings);
}

/** Each clap's height above the floor in the room that heard it best, and in the next best. */
export function walkTest(signal) {
  const results = h("div", { "aria-live": "polite" });
  let claps = null, current = null;
  const toggle = button("Start a walk test", () => {
    claps = claps ? null : [];
    setText(toggle, claps ? "Stop the walk test" : "Start a walk test");
  });
  follow(signal, (changed) => {
    if (!claps) return;
    for (const { id } of household.rooms) {
      const sound = changed[`sound/${id}`];
      if (!sound) continue;
      if (!current || Date.now() - current.at > ONE_CLAP_MS) claps.unshift((current = { rooms: {} }));
      current.at = Date.now();
      current.rooms[id] = Math.max(current.rooms[id] ?? 0, sound.level_dbfs - sound.floor_dbfs);
    }
    const rows = claps.slice(0, 8).map(({ rooms }) => Object.entries(rooms).sort((a, b) => b[1] - a[1]));
    redraw(results, rows, () => !rows.length ? h("p", "Waiting for a clap…") : table("Claps", ["Heard best in", "Above its floor", "Next best"],
      rows.map(([[room, db], next]) => [nameOf(room), chip(`${db} dB, ${db >= CLEAR_DB ? "clear" : "faint"}`, db >= CLEAR_DB ? "good" : "warn"), next ? `${nameOf(next[0])}, ${next[1]} dB` : "–"])));
  });
  return card("Walk test", "Clap once in each corner of a room, 6 s apart. That room should hear it best, and clearly. Alarms stay on.", h("div", toggle), results);
}

export function drill() {
  const places = [...household.rooms.map(({ id }) => [`room/${id}`, nameOf(id)]), ...household.wearers.map(({ id }) => [`wearer/${id}`, nameOf(id)])];
  const from = select(places, () => {}), to = select([["", "Everyone, in order"], ...household.carers.map((id) => [id, nameOf(`carer/${id}`)])], () => {});
  const send = async () => {
    await command(from.value, "test", to.value);
    toast("The drill is on its way.");
  };
  const about = household.carers.length ? "Sends a marked incident through the whole path." : "Sends a marked incident to Home Assistant. The config names no carer, so homehark rings no carer's phone.";
  return card("Drill", about, h("div.row.fields", field("From", from), field("To", to), button("Send a drill", send)));
}

export function diagnostics() {
  const save = async () => download("homehark-diagnostics.json", await (await request("diagnostics")).blob());
  return card("Diagnostics", "The config and present state, with passwords, tokens and stream addresses removed. Names stay.", h("div", button("Download diagnostics", save)));
}
