// The header, the tabs and the keyboard.

const SCROLLING_KEYS = ["ArrowUp", "ArrowDown", "PageUp", "PageDown", "Home", "End"];
const views = [
  layers.length && scored.length && predictionsView,
  data.events && eventsView,
  ...data.pages.map(reportView),
].filter(Boolean);
const started = new Set();
const nameOf = (view) => view.title.toLowerCase();
let view;

function show(fragment = location.hash) {
  const hadFocus = document.activeElement !== document.body;
  selection = Object.fromEntries(new URLSearchParams(fragment.slice(1)));
  view = views.find((candidate) => nameOf(candidate) === selection.view) ?? views[0];
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== view.element;
  fill(
    $("tabs"),
    views.map((tab) => link({ view: nameOf(tab) }, tab.title, { "aria-current": tab === view })),
  );
  const help = [...view.help, [`1–${Math.min(views.length, 9)}`, "views"]],
    caps = (keys) => keys.split(" ").map((key) => html("kbd", {}, key));
  fill(
    $("keys"),
    help.map(([keys, meaning]) => html("span", {}, caps(keys), ` ${meaning}`)),
  );
  if (!started.has(view)) view.start();
  started.add(view);
  view.show();
  const focused = document.activeElement;
  if (hadFocus && (focused === document.body || focused.closest("[hidden]"))) $(view.home).focus();
}

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("input, select")) {
    if (key !== "Escape") return;
    $(view.home).focus();
  } else if (SCROLLING_KEYS.includes(key) && target.closest(".scrolls")) return;
  else if (key === "/" && view.search) $(view.search).select();
  else if (views[key - 1]) select({ view: nameOf(views[key - 1]) });
  else if (view.keys[key]) view.keys[key]();
  else return;
  event.preventDefault();
}

function start() {
  const { model, cells, text, scores, notes } = data.summary;
  const warnings = notes.filter((note) => note.startsWith("Warning"));
  const figures = scores.map(([whose, value, unit]) => [` · ${whose} `, html("b", {}, value), ` ${unit}`]);
  document.title = `SN viewer: ${text}`;
  fill($("facts"), `${text} · ${cells}`, figures);
  $("facts").title = [`Model: ${model}`, ...notes].join("\n");
  fill($("warning"), warnings.join(" "));
  $("warning").hidden = !warnings.length;
  addEventListener("hashchange", onHashChange);
  addEventListener("keydown", onKey);
  show();
}

start();
