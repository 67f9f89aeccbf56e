// Builds elements. Text only ever becomes a text node, so no name can turn into markup.

/** `h("p.soft", {title: "…", onclick}, "text", child)`. Children that are null or false are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const svg = ["svg", "polyline"].includes(tag);
  const element = svg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), reporting(value));
    else if (name === "style") Object.entries(value).forEach((entry) => element.style.setProperty(...entry));
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter((child) => child || child === 0));
  return element;
}

/** Redraws only when `data` has changed, so that focus and a screen reader are not disturbed. */
export function redraw(element, data, draw) {
  const drawn = JSON.stringify(data);
  if (element.drawn === drawn) return;
  const hadFocus = element.contains(document.activeElement);
  element.drawn = drawn;
  fill(element, draw());
  // Not on a button: a second press of Enter would then give an answer that nobody chose.
  if (hadFocus) Object.assign(element, { tabIndex: -1 }).focus({ preventScroll: true });
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

let toastTimer;
export function toast(text) {
  const element = document.querySelector("#toast");
  element.textContent = sentence(text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), 6000);
}

/** Whatever a handler fails with is shown to the user. */
export const reporting = (handler) => async (...args) => {
  try {
    await handler(...args);
  } catch (error) {
    toast(error.message);
  }
};

export const sentence = (text) => /^\S+[:.]\S/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1);
export const words = (label) => sentence(label.replaceAll("_", " "));
export const chip = (text, tone) => h(tone ? `span.chip.${tone}` : "span.chip", text);
export const button = (text, onclick, main) => h(main ? "button.main" : "button", { type: "button", onclick }, text);
export const field = (label, control) => h("label.field", label, control);

export function select(options, onchange, chosen) {
  return h("select", { onchange }, options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
}

export function table(label, headings, rows) {
  const head = h("thead", h("tr", headings.map((heading) => h("th", { scope: "col" }, heading))));
  const body = rows.map(([first, ...rest]) => h("tr", h("th", { scope: "row" }, first), rest.map((cell) => h("td", cell))));
  return h("div.scroll", { tabindex: 0, role: "region", "aria-label": label }, h("table", head, h("tbody", body)));
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
