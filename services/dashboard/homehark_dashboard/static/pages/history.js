import { get, request } from "../api.js";
import { cryChart } from "../charts.js";
import { button, download, field, fill, h, redraw, reporting, select } from "../dom.js";
import { showList } from "../incident.js";
import { follow, household, nameOf } from "../live.js";

const PAGE = 25;

export default function history(signal) {
  const list = h("div.stack"), empty = h("p.card.soft", { hidden: true }, "No incidents match."), chart = h("div.card");
  const older = Object.assign(button("Show older", () => load(shown.at(-1).id)), { hidden: true });
  const places = [...household.rooms.map(({ id }) => [`room=${id}`, nameOf(id)]), ...household.wearers.map(({ id }) => [`wearer=${id}`, nameOf(id)])];
  const place = select([["", "Everywhere"], ...places], restart);
  const kind = select([["", "Everything"], ["fall", "Falls"], ["cry", "Cries"], ["inactivity", "Check-ins"]], restart);
  const day = h("input", { type: "date", onchange: restart });
  const filters = () => ({ ...Object.fromEntries(new URLSearchParams(place.value)), kind: kind.value, day: day.value });
  const hearsCries = household.rooms.some(({ methods }) => methods.cry);
  let shown = [], round = 0;

  function restart() {
    round++;
    shown = [];
    fill(list).items = null;
    return refresh();
  }
  async function load(before = "") {
    const mine = round, page = await get("incidents", { ...filters(), before, limit: PAGE });
    if (mine !== round) return;
    if (before || !shown.length) older.hidden = page.length < PAGE;
    shown = [...new Map([...shown, ...page].map((one) => [one.id, one])).values()].sort((a, b) => (a.id < b.id ? 1 : -1));
    showList(list, shown);
    empty.hidden = shown.length > 0;
  }
  async function refresh() {
    const [days] = await Promise.all([hearsCries && get("days", { room: filters().room ?? "" }), load()]);
    if (days) redraw(chart, days.crying_s, () => cryChart(days.crying_s));
  }
  follow(signal, reporting((changed) => ("events" in changed || "open" in changed) && refresh()));

  const exportAll = async () => download("homehark-history.csv", await (await request("history.csv", filters())).blob());
  return [
    h("h1", "History"),
    h("div.row.fields", field("Where", place), field("What", kind), field("Day", day), button("Export CSV", exportAll)),
    hearsCries && [h("h2", "Crying, last two weeks"), chart],
    h("h2", "Incidents"),
    h("div.stack", list, empty, h("div", older)),
  ];
}
