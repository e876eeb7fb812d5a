// The selection, which lives in the address, and the elements that every view is built from.
// Users' text reaches the page only as text nodes and attribute values.

const $ = (id) => document.getElementById(id);
let selection = {};

function address(changes) {
  const entries = Object.entries({ ...selection, ...changes }).filter(([, value]) => value !== null && value !== "");
  return `#${new URLSearchParams(entries)}`;
}

// Small moves replace the history's last entry, so that Back skips them.
function select(changes, small = false) {
  const next = address(changes);
  history[small ? "replaceState" : "pushState"](null, "", next);
  show(next);
}

// A setting as a whole number below `limit`, or `otherwise`.
function chosenIndex(key, limit, otherwise = null) {
  return /^\d+$/.test(selection[key]) && selection[key] < limit ? Number(selection[key]) : otherwise;
}

function filled(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element[key] = value;
    else element.setAttribute(key, value);
  }
  element.append(...children.flat(Infinity));
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const link = (changes, ...children) => html("a", { href: address(changes) }, children);
const hint = (...children) => html("p", { class: "hint" }, children);

function eventLink(event, text = shortName(event)) {
  const href = address({ view: "events", event: data.names[event], q: null });
  return html("a", { class: "event", href, title: data.names[event] }, text);
}

const count = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: Math.abs(value) < 1e6 ? 6 : 21 });
const percent = (share) => `${share < 0.001 ? "<0.1" : (100 * share).toFixed(1)}%`;

function brief(value) {
  const size = Math.abs(value);
  return size && (size < 0.001 || size >= 1000) ? value.toExponential(1) : size ? value.toPrecision(3) : "0";
}

const side = (value) => (value < 0 ? "against" : "for");
const signed = (value) => html("span", { class: side(value) }, value < 0 ? "−" : "+", brief(Math.abs(value)));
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
  return html(
    "table",
    {},
    html("caption", {}, caption),
    html("thead", {}, line("th", header)),
    html(
      "tbody",
      {},
      rows.map((cells) => line("td", cells)),
    ),
  );
}
