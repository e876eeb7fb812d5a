// The analyses' own pages: paragraphs, tables, plots and programs.

function reportCell(cell) {
  if (typeof cell !== "object") return typeof cell === "number" ? count(cell) : cell;
  if (cell.events) return cell.events.map((event) => [eventLink(event), " "]);
  return cell.t < POSITIONS ? link(atPosition(cell.t), count(cell.t)) : count(cell.t);
}

const card = (caption, content) => html("figure", { class: "card" }, html("figcaption", {}, caption), content);

const BLOCKS = {
  paragraph: ({ text }) => html("p", {}, text),
  plot: ({ caption, png }) => card(caption, html("img", { src: `data:image/png;base64,${png}`, alt: caption })),
  code: ({ caption, text }) => card(caption, html("pre", {}, text)),
  graph: (graph) => card(graph.caption, drawnGraph(graph)),
  track: trackCard,
  table({ caption, header, rows }) {
    const numeric = range(header.length).filter((n) => rows.some((row) => typeof row[n] === "number")),
      cells = rows.map((row) => row.map(reportCell));
    return html("div", { class: "card" }, table(caption, header, cells, numeric));
  },
};
const reportBlock = (block) => BLOCKS[block.kind](block);

const reportView = ({ title, blocks }) => ({
  title,
  element: "page",
  home: "page",
  help: [],
  keys: {},
  start() {},
  show: () => fill($("page"), blocks.map(reportBlock)),
});
