import { command, get, post, request } from "../api.js";
import { button, chip, field, fill, h, redraw, reporting, sentence, setText, table, words } from "../dom.js";
import { isTeachable, player, showList } from "../incident.js";
import { follow, household, live, nameOf, poll } from "../live.js";

export default function teach(signal) {
  const review = h("div.stack"), nothing = h("p.card.soft", "Nothing recent is waiting for a label."), templates = h("div.grid"), models = h("div.grid.wide");
  const refresh = reporting(async () => {
    const [incidents, taught] = await Promise.all([get("incidents", { limit: 50 }), get("templates")]);
    const waiting = incidents.filter((one) => isTeachable(one) && !one.label && one.stage !== "muted" && one.stage !== "gathering");
    showList(review, waiting.slice(0, 8));
    nothing.hidden = review.childElementCount > 0;
    redraw(templates, taught, () => (taught.length ? taught.map((template) => templateCard(template, refresh)) : h("p.soft", "None yet.")));
  });
  const showModels = (courses) => {
    for (const [name, course] of Object.entries(courses)) {
      const card = (models[name] ??= models.appendChild(h("article.card", { "aria-label": course.title })));
      redraw(card, course, () => courseParts(course, async (step) => showModels(await post(`training/${name}/${step}`))));
    }
  };
  poll(signal, 2000, () => get("training").then(showModels));
  follow(signal, (changed) => ("events" in changed || "open" in changed) && refresh());

  const recorders = household.wearers.filter(({ actions }) => actions).map((wearer) => recorder(wearer, signal));
  return [
    h("h1", "Teach"),
    h("p.soft", "Clips that you label are kept for training, on this machine. Older incidents can be labelled under History."),
    h("h2", "Was it real?"), review, nothing,
    h("h2", "Sounds that rooms ignore"), templates,
    recorders.length > 0 && [h("h2", "Record an action"), h("div.grid.wide", recorders)],
    h("h2", "Train"), models,
  ];
}

function templateCard({ incident, room, kind, active }, refresh) {
  const sound = h("div");
  const listen = async () => {
    const audio = player(await (await request("template", { id: incident })).arrayBuffer(), "The ignored sound");
    fill(sound, audio);
    await audio.play();
  };
  return h(
    "article.card",
    h("div.row.spread", h("h3", `Not a ${kind} · ${nameOf(room)}`), active ? chip("Ignored", "good") : chip("Not in effect")),
    h("p.soft", `From incident ${incident}`),
    sound,
    h("div.row", button("Listen", listen), button("Remove", () => command("home", "undo", incident).then(refresh))),
  );
}

function recorder(wearer, signal) {
  const device = `wearer/${wearer.id}`, status = h("p", { role: "status" });
  const label = h("input", { required: true, maxlength: 60, placeholder: "Cooking" }), go = h("button.main");
  const submit = (event) => {
    event.preventDefault();
    return live[device]?.recording ? command(device, "stop_recording") : command(device, "record", label.value);
  };
  follow(signal, () => {
    const recording = live[device]?.recording;
    label.disabled = Boolean(recording);
    setText(go, recording ? "Stop" : "Start recording");
    setText(status, recording ? `Recording "${words(recording)}". It stops by itself after 10 minutes.` : "");
  });
  const advice = h("p.soft", "Record each action at least twice, for a minute or so each time, then train below.");
  return h("form.card", { onsubmit: submit }, h("h3", nameOf(wearer.id)), advice, h("div.row.fields", field("Action", label), go), status);
}

function courseParts({ title, collected, running, error, candidate, in_use }, step) {
  const counts = Object.entries(collected).map(([label, count]) => `${label.replaceAll("_", " ")}: ${count}`);
  const train = Object.assign(button(running ? "Training…" : "Train", () => step("train"), !candidate), { disabled: running || !counts.length });
  const shown = candidate ?? in_use;
  return [
    h("div.row.spread", h("h3", title), in_use ? chip("Your model", "good") : chip("As shipped")),
    h("p.soft", counts.length ? `Collected so far: ${counts.join(", ")}.` : "Nothing collected yet."),
    error && h("p.trouble", { role: "alert" }, sentence(error)),
    shown && [h("p", candidate ? "A new model is ready, and not in use yet." : "In use now."), scores(shown), h("p.soft", shown.split)],
    h("div.row",
      candidate ? [button("Use it", () => step("use"), true), button("Discard", () => step("discard"))] : train,
      in_use && !running && !candidate && button("Go back", () => step("back")),
    ),
  ];
}

function scores({ before, after }) {
  const shown = (value) => (typeof value === "number" ? String(Number(value.toPrecision(3))) : "–");
  return table("Scores", ["Score", "Before", "After"], Object.keys(after).map((name) => [words(name), shown(before[name]), shown(after[name])]));
}
