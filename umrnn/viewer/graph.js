// An automaton, with its states on a circle. Points are [x, y], and the first state stands on the left.

const NODE_RADIUS = 16,
  LOOP_LENGTH = 70,
  BEND = 26, // keeps the two directions between a pair of states apart
  MARGIN = 110,
  MAX_LABEL = 18;

const moved = ([x, y], angle, length) => [x + length * Math.cos(angle), y + length * Math.sin(angle)];
const bearing = (from, to) => Math.atan2(to[1] - from[1], to[0] - from[0]);

function drawnGraph({ states, edges }) {
  const radius = states > 1 ? 50 + 16 * states : 0,
    angles = range(states).map((state) => Math.PI + (2 * Math.PI * state) / states),
    centres = angles.map((angle) => moved([0, 0], angle, radius));
  const rim = (state, towards) => moved(centres[state], bearing(centres[state], towards), NODE_RADIUS);

  // A curve's path, and where its label stands.
  function loop(state) {
    const outward = state ? angles[state] : -0.6 * Math.PI, // the arrow for the start comes from the left
      [out, back] = [-0.5, 0.5].map((turn) => moved(centres[state], outward + turn, LOOP_LENGTH));
    return [`M${rim(state, out)} C${out} ${back} ${rim(state, back)}`, moved(centres[state], outward, LOOP_LENGTH - 8)];
  }
  function arc(from, to) {
    const aside = bearing(centres[from], centres[to]) - Math.PI / 2,
      between = (share) => centres[from].map((value, axis) => value + share * (centres[to][axis] - value));
    const control = moved(between(0.5), aside, BEND);
    return [`M${rim(from, control)} Q${control} ${rim(to, control)}`, moved(between(0.4), aside, BEND / 2 + 6)];
  }

  const arrow = (d) => svg("path", { d, "marker-end": "url(#arrowhead)" });
  const label = ([x, y], text) =>
    svg("text", { x, y }, text.length > MAX_LABEL ? `${text.slice(0, MAX_LABEL)}…` : text, svg("title", {}, text));
  const curves = edges.map(([from, to]) => (from === to ? loop(from) : arc(from, to)));
  const head = { id: "arrowhead", markerWidth: 9, markerHeight: 8, refX: 8, refY: 4, orient: "auto" },
    [width, height] = [radius + MARGIN, (states > 2 ? radius : 0) + MARGIN * 0.8];
  return svg(
    "svg",
    { class: "graph", viewBox: [-width, -height, 2 * width, 2 * height].join(" "), role: "img" },
    svg("marker", head, svg("path", { d: "M0,1 L8,4 L0,7 z" })),
    arrow(`M${moved(centres[0], Math.PI, 3 * NODE_RADIUS)} L${moved(centres[0], Math.PI, NODE_RADIUS)}`),
    curves.map(([path]) => arrow(path)),
    centres.map(([cx, cy], state) => [svg("circle", { cx, cy, r: NODE_RADIUS }), label([cx, cy], `${state}`)]),
    curves.map(([, place], n) => label(place, edges[n][2])),
  );
}
