// A prediction as a picture: a column for each symbol read, a row for each listed neuron, and chains across them.

const MIN_COLUMNS = 16,
  MAX_GLYPHS = 8,
  CROWDED_COLUMNS = 24;
const GLYPHS = new Map([
  ["' '", "␣"],
  ["0x0A", "↵"],
  ["0x22", '"'],
  ["0x5C", "\\"],
]);
const glyphOf = (label) => GLYPHS.get(label) ?? (label.startsWith("0x") ? "·" : unquoted(label));

// The offsets to draw, the earliest first: enough to hold all those in `listed`.
const diagramColumns = (trace, listed) => trace.offsets.slice(0, Math.max(MIN_COLUMNS, largest(listed) + 2)).reverse();

// `inputs` are effects by offset. Each of `neurons` has its `effect`, and in `steps` one for each column.
function drawDiagram(trace, columns, inputs, source, neurons, chains) {
  const labelAt = (d) => data.inputs.labels[trace.tokens[d]],
    most = largest(neurons.flatMap(({ steps }) => steps));

  function heading(d) {
    const title = `${labelAt(d)} at offset ${d}: effect ${brief(inputs[d])}. Click for its chains.`;
    const content = [
      html("small", {}, columns.length < CROWDED_COLUMNS || d % 5 === 0 ? d : ""),
      html("i", {
        class: `column ${side(inputs[d])}`,
        style: `--share: ${Math.abs(inputs[d]) / largest(inputs) || 0}`,
      }),
      glyphOf(labelAt(d)),
    ];
    return html("th", {}, link({ from: d }, content, { title, tabindex: -1, "aria-current": d === source }));
  }

  function row({ part, effect, steps }) {
    const unit = data.unitNames[part.source],
      changes = { neuron: part.source, ablate: partKey(part) };
    const cells = steps.map((step, n) =>
      html("td", {
        style: `background: ${tint(side(step), (0.8 * Math.abs(step)) / most)}`,
        title: `${unit} at offset ${columns[n]} alone: effect ${brief(step)}`,
        onclick: () => select(changes),
      }),
    );
    return html(
      "tr",
      { "aria-current": selection.ablate === changes.ablate },
      html("th", {}, link(changes, unit, { title: `Ablate ${unit}, and colour the text by it`, tabindex: -1 })),
      cells,
      html("th", {}, signed(effect)),
    );
  }

  function path({ nodes }, rank) {
    const x = (offset) => `${(100 * (columns.indexOf(offset) + 0.5)) / columns.length}%`;
    const y = (unit) => `${(100 * (neurons.findIndex(({ part }) => part.source === unit) + 0.5)) / neurons.length}%`;
    const inner = nodes.map(({ unit, offset }) => [x(offset), y(unit)]),
      points = [[x(source), 0], ...inner, ["100%", 0]];
    return svg(
      "g",
      { class: rank ? "chain" : "chain lead" },
      points.slice(1).map(([x2, y2], n) => svg("line", { x1: points[n][0], y1: points[n][1], x2, y2 })),
      inner.map(([cx, cy]) => svg("circle", { cx, cy, r: rank ? 2 : 3 })),
    );
  }

  const corner = html("th", {}, html("small", {}, "offset"), html("small", { class: "column" }, "effect"), "read");
  const target = html("th", {}, html("b", { class: "event" }, targetLabel(trace.t)), html("small", {}, "effect"));
  const glyphs = Math.min(MAX_GLYPHS, largest(columns.map((d) => glyphOf(labelAt(d)).length)));
  const { scrollTop, scrollLeft, dataset } = $("diagram"),
    scene = `${trace.t} ${columns.length}`;
  fill(
    $("diagram"),
    html(
      "div",
      { style: `--columns: ${columns.length}; --glyphs: ${glyphs}` },
      html(
        "table",
        {},
        html("thead", {}, html("tr", {}, corner, columns.map(heading), target)),
        html("tbody", {}, neurons.map(row)),
      ),
      svg("svg", { "aria-hidden": true }, chains.map(path)),
    ),
  );
  $("diagram").scrollTo(...(dataset.scene === scene ? [scrollLeft, scrollTop] : [$("diagram").scrollWidth, 0]));
  dataset.scene = scene;
}
