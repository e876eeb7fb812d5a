// The analyses' own pages, the tabs and the keyboard.

function reportCell(cell) {
  if (typeof cell !== "object") return typeof cell === "number" ? count(cell) : cell;
  if (cell.events) return cell.events.map((event) => [eventLink(event), " "]);
  return cell.t < POSITIONS ? link({ view: "predictions", t: cell.t, from: null }, count(cell.t)) : count(cell.t);
}

function reportBlock({ text, caption, png, header, rows }) {
  if (png)
    return html(
      "figure",
      { class: "card" },
      html("figcaption", {}, caption),
      html("img", { src: `data:image/png;base64,${png}`, alt: caption }),
    );
  if (!rows) return html("p", {}, text);
  const numeric = range(header.length).filter((n) => rows.some((row) => typeof row[n] === "number"));
  return html(
    "div",
    { class: "card" },
    table(
      caption,
      header,
      rows.map((row) => row.map(reportCell)),
      numeric,
    ),
  );
}

const reportView = ({ title, blocks }) => ({
  title,
  element: "page",
  help: [],
  keys: {},
  show: () => $("page").replaceChildren(...blocks.map(reportBlock)),
});

const views = [predictionsView, eventsView, ...data.pages.map(reportView)];
const nameOf = (view) => view.title.toLowerCase();
let view;

function show(fragment = location.hash) {
  selection = Object.fromEntries(new URLSearchParams(fragment.slice(1)));
  view = views.find((candidate) => nameOf(candidate) === selection.view) ?? views[0];
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== view.element;
  $("tabs").replaceChildren(
    ...views.map((tab) => html("a", { href: address({ view: nameOf(tab) }), "aria-current": tab === view }, tab.title)),
  );
  const help = [...view.help, [`1–${Math.min(views.length, 9)}`, "views"]];
  $("keys").replaceChildren(
    ...help.map(([keys, meaning]) =>
      html(
        "span",
        {},
        keys.split(" ").map((key) => html("kbd", {}, key)),
        ` ${meaning}`,
      ),
    ),
    html("span", {}, "The address links to this selection."),
  );
  view.show();
}

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.tagName === "INPUT") {
    if (key === "Escape") target.blur();
    return;
  }
  if (key === "/" && view.search) $(view.search).select();
  else if (views[key - 1]) select({ view: nameOf(views[key - 1]) });
  else if (view.keys[key]) view.keys[key]();
  else return;
  event.preventDefault();
}

function start() {
  const { model, data: text, bpc, um_bpc: umBpc, notes } = data.summary;
  const warnings = notes.filter((note) => note.startsWith("Warning"));
  document.title = `SN viewer: ${text}`;
  $("facts").append(
    `${text} · ${H} units · RNN `,
    html("b", {}, bpc.toFixed(4)),
    " bpc · UM ",
    html("b", {}, umBpc.toFixed(4)),
    " bpc",
  );
  $("facts").title = [`Model: ${model}`, ...notes].join("\n");
  Object.assign($("warning"), { textContent: warnings.join(" "), hidden: !warnings.length });
  textPanel.start();
  addEventListener("hashchange", () => show());
  addEventListener("resize", () => view === predictionsView && view.show());
  addEventListener("keydown", onKey);
  show();
}

start();
