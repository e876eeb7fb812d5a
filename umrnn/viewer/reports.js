// The analyses' own pages: paragraphs, tables and plots.

function reportCell(cell) {
  if (typeof cell !== "object") return typeof cell === "number" ? count(cell) : cell;
  if (cell.events) return cell.events.map((event) => [eventLink(event), " "]);
  return cell.t < POSITIONS ? link(atPosition(cell.t), count(cell.t)) : count(cell.t);
}

function reportBlock({ text, caption, png, header, rows }) {
  if (png) {
    const image = html("img", { src: `data:image/png;base64,${png}`, alt: caption });
    return html("figure", { class: "card" }, html("figcaption", {}, caption), image);
  }
  if (!rows) return html("p", {}, text);
  const numeric = range(header.length).filter((n) => rows.some((row) => typeof row[n] === "number")),
    cells = rows.map((row) => row.map(reportCell));
  return html("div", { class: "card" }, table(caption, header, cells, numeric));
}

const reportView = ({ title, blocks }) => ({
  title,
  element: "page",
  home: "page",
  help: [],
  keys: {},
  start() {},
  show: () => fill($("page"), blocks.map(reportBlock)),
});
