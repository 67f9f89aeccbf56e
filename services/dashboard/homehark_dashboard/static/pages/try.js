import { post } from "../api.js";
import { roomCard } from "../cards.js";
import { timeline } from "../charts.js";
import { field, fill, h, select, sentence, setText, table, words } from "../dom.js";
import { follow, household, nameOf } from "../live.js";
import { microphone, startMicrophone } from "../microphone.js";
import { openIncidents } from "./home.js";

const EXAMPLE = "rooms:\n  - name: Laptop\n    source: browser";

export default function tryIt(signal) {
  const rooms = household.rooms.filter(({ browser }) => browser);
  const setUp = h("div.card", h("p", "Add a room for it to the config, and restart homehark:"), h("pre", EXAMPLE));
  return [
    h("h1", "Try it"),
    h("h2", "This browser as a microphone"),
    rooms.length ? h("div.stack", rooms.map((room) => asRoom(room, signal)), openIncidents(signal)) : setUp,
    h("h2", "A recording"),
    dropZone(),
  ];
}

function asRoom(room, signal) {
  const { card, update } = roomCard(room), status = h("p.trouble", { role: "alert" });
  const toggle = h("button.main", { type: "button", onclick: () => (microphone.room === room.id ? microphone.stop() : startMicrophone(room.id)) });
  follow(signal, () => {
    update();
    setText(toggle, microphone.room === room.id ? "Stop the microphone" : "Use this microphone");
    setText(status, microphone.trouble);
  });
  const about = h("p", "Its sound goes to homehark as the room ", h("strong", nameOf(room.id)), ", and raises real incidents. Play a video of a crying baby nearby, and watch the score.");
  return h("div.grid.wide", h("div.card", about, h("div", toggle), status), card);
}

function dropZone() {
  const result = h("div.stack", { "aria-live": "polite" });
  const placement = select(["waist", "chest", "pocket", "wrist"].map((place) => [place, words(place)]), () => latest && analyse(latest));
  const input = h("input", { type: "file", onchange: () => analyse(input.files[0]) });
  let latest;
  async function analyse(file) {
    if (!(latest = file)) return;
    fill(result, h("p", `Analysing ${file.name}…`));
    const shown = post("analyze", file, { name: file.name, placement: placement.value }).then((events) => found(file.name, events));
    fill(result, await shown.catch((error) => h("p.trouble", sentence(error.message))));
  }
  const hover = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    return event.type === "drop" && analyse(event.dataTransfer.files[0]);
  };
  const zone = h("div.drop.row.fields.spread", { ondragover: hover, ondragleave: hover, ondrop: hover },
    field("Drop in or choose a sound, video or motion file", input), field("For motion, the sensor was at the", placement));
  return h("div.card", zone, h("p.soft", "It raises no alarm, and is deleted once analysed."), result);
}

function found(name, events) {
  if (!events.length) return h("p", `Nothing was found in ${name}.`);
  const length = Math.max(10, Math.ceil(Math.max(...events.map(({ end_s }) => end_s)) / 10) * 10);
  const time = (seconds) => `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}`;
  const what = ({ kind, label }) => label ?? kind;
  const lane = (kinds) => {
    const spans = events.filter(({ kind }) => kinds.includes(kind)).map((event) => [event.start_s, event.end_s, what(event)]);
    return spans.length > 0 && timeline(spans, length, [0, length / 2, length].map(time), (seconds) => `${Math.round(seconds)} s`);
  };
  const rows = events.slice(0, 200).map((event) => [words(what(event)), time(event.start_s), time(event.end_s), `${Math.round(100 * event.confidence)}%`]);
  return [
    h("h3", name), lane(["fall", "cry"]), lane(["activity"]), lane(["action"]),
    table("Events", ["Event", "From", "To", "Confidence"], rows),
    events.length > rows.length && h("p.soft", `The first ${rows.length} of ${events.length} events are listed.`),
  ];
}
