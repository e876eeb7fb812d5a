// The elements that every view is built from. Users' text reaches the page only as text nodes and attribute values.

const $ = (id) => document.getElementById(id);

function built(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else element.setAttribute(key, value);
  }
  element.append(...children.flat(Infinity));
  return element;
}

const html = (tag, attributes = {}, ...children) => built(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  built(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const hint = (...children) => html("p", { class: "hint" }, children);
const aside = (...children) => html("span", { class: "hint" }, children);
const literal = (text) => html("span", { class: "event" }, text);
const unquoted = (label) => label.replace(/^'(.+)'$/su, "$1");

// Replace an element's content. The focus passes to the link of the same meaning, or else to the enclosing panel.
function fill(element, ...children) {
  const focused = document.activeElement,
    hadFocus = focused !== element && element.contains(focused);
  element.replaceChildren(...children.flat(Infinity));
  if (!hadFocus) return;
  const twin = [...element.querySelectorAll("a")].find(({ dataset }) => dataset.key === focused.dataset.key);
  (twin ?? element.closest("[tabindex]"))?.focus({ preventScroll: true });
}

// Scroll `panel`, and nothing around it, until `element` is in sight.
function reveal(element, panel, margin = 24) {
  const inner = element.getBoundingClientRect(),
    outer = panel.getBoundingClientRect();
  panel.scrollTop += Math.min(inner.top - margin - outer.top, Math.max(0, inner.bottom + margin - outer.bottom));
}

// Six significant digits, or every digit before the point. Zero has no sign.
const count = new Intl.NumberFormat("en-US", {
  maximumSignificantDigits: 6,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
  signDisplay: "negative",
}).format;
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

function percent(share) {
  if (share > 0.999) return ">99.9%";
  const value = 100 * share;
  return `${value >= 0.1 ? value.toFixed(1) : value >= 0.001 ? value.toPrecision(1) : value.toExponential(0)}%`;
}

function brief(value) {
  const size = Math.abs(value);
  return size && (size < 0.001 || size >= 1000) ? value.toExponential(1) : size ? value.toPrecision(3) : "0";
}

const side = (effect) => (effect < 0 ? "against" : "for");
const signed = (effect) =>
  effect ? html("span", { class: side(effect) }, effect < 0 ? "−" : "+", brief(Math.abs(effect))) : "0";
const meter = (share, kind = "") => html("i", { class: `meter ${kind}`, style: `--share: ${clamp(share || 0, 0, 1)}` });
const tint = (colour, share) => `rgb(var(--${colour}) / ${clamp(share || 0, 0, 1).toFixed(2)})`;

// A table of rows of cells. `numeric` lists the columns that stand flush right.
function table(caption, header, rows, numeric = []) {
  const line = (tag, cells) =>
    html(
      "tr",
      {},
      cells.map((cell, n) => html(tag, numeric.includes(n) ? { class: "number" } : {}, cell)),
    );
  const body = rows.map((cells) => line("td", cells));
  return html(
    "table",
    {},
    html("caption", {}, caption),
    html("thead", {}, line("th", header)),
    html("tbody", {}, body),
  );
}
