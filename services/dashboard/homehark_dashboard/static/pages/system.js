import { get } from "../api.js";
import { diagnostics, doctor, drill, walkTest } from "../checks.js";
import { chip, h, redraw, sentence, table, words } from "../dom.js";
import { follow, household, live, nameOf, poll } from "../live.js";

const HEALTH = { ok: ["Working", "good"], off: ["Not listening"], connecting: ["Connecting", "warn"] };

export default function system(signal) {
  const problems = h("div"), services = h("div.card"), sources = h("div.card"), version = h("span.soft");
  const devices = [...household.rooms, ...household.wearers];

  async function refresh() {
    const now = await get("system");
    version.textContent = `homehark ${now.version}`;
    redraw(services, now.services, () => h("div.row", Object.entries(now.services).map(([name, up]) => chip(`${words(name)}: ${up ? "running" : "not heard from"}`, up ? "good" : "bad"))));
    const rows = devices.map(({ id, source }) => {
      const one = now.sources[id];
      if (!one) return [nameOf(id), chip("Not heard from", "bad"), source, "–", "–", "–", "–"];
      const health = chip(...(HEALTH[one.health] ?? [words(one.health), "bad"]));
      return [nameOf(id), health, source, one.lag_ms == null ? "–" : `${one.lag_ms} ms`, `${one.backlog_s} s`, one.resent, one.dropped];
    });
    redraw(sources, now.sources, () => [
      table("Sources", ["Name", "Health", "Source", "Lag", "Backlog", "Resent", "Dropped"], rows),
      h("p.soft", "Lag is a probe's time from capture to scores. Resent and dropped count frames since capture started."),
    ]);
  }
  poll(signal, 3000, refresh);
  follow(signal, () => {
    const found = live.home?.problems ?? [];
    redraw(problems, found, () => found.length > 0 && h("div.card.warn", h("ul", { "aria-label": "Problems" }, found.map((text) => h("li", sentence(text))))));
  });

  return [
    h("h1", "System"), problems,
    h("h2", "Services"), services,
    h("h2", "Sources"), sources,
    h("h2", "Checks"),
    h("div.grid.wide", doctor(), household.rooms.length > 0 && walkTest(signal), drill(), diagnostics()),
    h("p.note", version),
  ];
}
