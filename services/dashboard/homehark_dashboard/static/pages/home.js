import { get } from "../api.js";
import { roomCard, wearerCard } from "../cards.js";
import { h, redraw } from "../dom.js";
import { openCard } from "../incident.js";
import { follow, household, live, nameOf, poll, trusted } from "../live.js";

const MARKS = "The mark on a level is the room's noise floor. The mark on a score is where it alerts.";
const URGENCY = ["alarm", "suspected", "acknowledged", "crying"];

export default function home(signal) {
  const rooms = household.rooms.map(roomCard), wearers = household.wearers.map(wearerCard);
  const incidents = openIncidents(signal, calm);
  follow(signal, () => [...rooms, ...wearers].forEach(({ update }) => update()));
  if (wearers.length) {
    poll(signal, 15_000, () => get("days").then(({ timelines }) => household.wearers.forEach(({ id }, index) => wearers[index].showDay(timelines[id]))));
  }
  const section = (title, grid, cards) => cards.length > 0 && [h("h2", title), h(grid, cards.map(({ card }) => card))];
  return [h("h1.unseen", "Home"), h("h2.unseen", "Open incidents"), incidents, section("Rooms", "div.grid", rooms), rooms.length > 0 && h("p.soft.note", MARKS), section("Wearers", "div.grid.wide", wearers)];
}

export function openIncidents(signal, otherwise = () => null) {
  const list = h("div.stack", { "aria-live": "assertive" });
  follow(signal, () => {
    const open = live.open.toSorted((a, b) => URGENCY.indexOf(a.stage) - URGENCY.indexOf(b.stage));
    const shown = [open.map(({ id, stage, room, wearer }) => [id, stage, room, wearer]), live.home?.snooze, !open.length && otherwise()?.textContent];
    redraw(list, shown, () => (open.length ? open.map(openCard) : otherwise()));
  });
  return list;
}

function calm() {
  if (!trusted() || !live.home) return h("p.card", "Waiting for the home…");
  const count = live.home.problems?.length;
  const off = Object.keys(live).filter((device) => live[device]?.listening === false).map((device) => nameOf(device.split("/")[1]));
  if (!count && off.length) return h("p.card.warn.big", `No open incidents, but listening is off: ${off.join(", ")}`);
  if (!count) return h("p.card.good.big", "No open incidents");
  return h("div.card.warn", h("p.big", "No open incidents, but not everything is being watched"), h("a", { href: "#system" }, count > 1 ? `See the ${count} problems` : "See the problem"));
}
