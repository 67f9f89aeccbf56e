// Signs in, shows the page that the address names, and keeps the banner true.

import { setToken } from "./api.js";
import { field, fill, h, redraw } from "./dom.js";
import { title } from "./incident.js";
import { follow, live, start } from "./live.js";
import history from "./pages/history.js";
import home from "./pages/home.js";
import system from "./pages/system.js";
import teach from "./pages/teach.js";
import tryIt from "./pages/try.js";

const PAGES = { home, history, teach, try: tryIt, system };
const main = document.querySelector("main");
const pageName = () => (Object.hasOwn(PAGES, location.hash.slice(1)) ? location.hash.slice(1) : "home");
let leaving = new AbortController();

function show() {
  leaving.abort();
  leaving = new AbortController();
  for (const link of document.querySelectorAll("nav a")) {
    const current = link.hash === `#${pageName()}`;
    link.ariaCurrent = current ? "page" : null;
    if (current) document.title = `${link.textContent} · homehark`;
  }
  fill(main, PAGES[pageName()](leaving.signal));
  follow(leaving.signal, showBanner);
}

/** A page that has lost its source must not look calm, and an alarm must show on every page. */
function showBanner() {
  const fall = pageName() !== "home" && live.open.find((incident) => incident.kind !== "cry");
  const cutOff = live.connected === false ? "Not connected to homehark." : live.online === false && "The notify service is not running, so no alarm can be raised.";
  redraw(document.querySelector("#banner"), [cutOff, fall && fall.id], () =>
    cutOff ? `${cutOff} What you see may be out of date.` : fall && h("a", { href: "#home" }, `${title(fall)}. Go to Home to answer.`),
  );
}

function signIn(error) {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const submit = (event) => {
    event.preventDefault();
    setToken(input.value);
    location.reload();
  };
  const advice = h("p", "Open the link that ", h("code", "homehark dashboard --link"), " prints, or paste its token.");
  const form = h("form.card", { onsubmit: submit }, advice, h("div.row.fields", field("Token", input), h("button.main", "Sign in")));
  fill(main, error.status === 401 ? [h("h1", "Sign in"), form] : h("p.trouble", error.message));
}

function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    setToken(token);
    window.history.replaceState(null, "", "#home");
  }
  return token;
}

takeToken();
let signedIn = false;
addEventListener("hashchange", () => {
  if (takeToken()) location.reload();
  else if (signedIn) {
    show();
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
});
start().then(() => {
  signedIn = true;
  show();
}, signIn);
