// The household's description and its present state, kept up to date over a websocket.

import { get, socket } from "./api.js";

const CUT_OFF_MS = 8000;
const changes = new EventTarget();

export const household = {};
export const live = { connected: null, open: [] };
export const nameOf = (id) => household.names[id] ?? id;
export const trusted = () => Boolean(live.connected && live.online);

/** Calls `update(changed)` now and after every change, until the signal is aborted. */
export function follow(signal, update) {
  changes.addEventListener("change", (event) => update(event.detail), { signal });
  update(live);
}

/** Calls `read()` now and every `ms`, until the signal is aborted. The banner tells of a lost service. */
export function poll(signal, ms, read) {
  const attempt = () => read().catch(() => {}), timer = setInterval(attempt, ms);
  signal.addEventListener("abort", () => clearInterval(timer));
  attempt();
}

export async function start() {
  Object.assign(household, await get("household"));
  connect();
}

function tell(changed) {
  Object.assign(live, changed);
  changes.dispatchEvent(new CustomEvent("change", { detail: changed }));
}

function connect() {
  const connection = socket("live");
  let timer = setTimeout(lost, CUT_OFF_MS);
  function lost() {
    clearTimeout(timer);
    connection.onclose = connection.onmessage = null;
    connection.close();
    tell({ connected: false });
    setTimeout(connect, 1500);
  }
  connection.onclose = lost;
  connection.onmessage = ({ data }) => {
    clearTimeout(timer);
    timer = setTimeout(lost, CUT_OFF_MS);
    const changed = JSON.parse(data);
    for (const key in changed) if (key.startsWith("sound/") && live.connected) changed[key].at = Date.now();
    if ("events" in changed || "online" in changed || "home" in changed) readOpen();
    tell({ ...changed, connected: true });
  };
}

let reading = 0;
async function readOpen() {
  const mine = ++reading;
  try {
    const open = await get("open");
    if (mine === reading) tell({ open });
  } catch {
    setTimeout(() => mine === reading && readOpen(), 2000);
  }
}
