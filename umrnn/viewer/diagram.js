// A prediction as a picture: a column for each earlier symbol, a row for each neuron, and chains across them.

const MARGIN = { left: 40, right: 70, top: 22, bottom: 78 };
const BAR_HEIGHT = 24,
  MIN_OFFSETS = 12,
  MIN_COLUMN = 9,
  MAX_COLUMN = 80,
  LABEL_WIDTH = 30,
  VISIBLE = 0.1;

// `chains` are drawn faintly, and `lead` in front with its neurons named.
function drawDiagram(trace, chains, lead) {
  const peaks = trace.effects.map(largest),
    most = largest(peaks);
  // Offsets that neither a chain nor a visible effect reaches are left out.
  const reach = Math.max(
    peaks.findLastIndex((peak) => peak > VISIBLE * most),
    ...chains.map(({ offset }) => offset),
  );
  const offsets = trace.offsets.slice(0, Math.max(MIN_OFFSETS, reach + 2));
  const columns = offsets.length,
    room = $("diagram").clientWidth - MARGIN.left - MARGIN.right;
  const column = clamp(room / columns, MIN_COLUMN, MAX_COLUMN),
    right = MARGIN.left + column * columns;
  const height = $("diagram").clientHeight,
    floor = height - MARGIN.bottom,
    row = (floor - MARGIN.top) / H;
  const x = (d) => right - (d + 0.5) * column,
    y = (j) => MARGIN.top + (j + 0.5) * row;
  const end = [right + 22, (MARGIN.top + floor) / 2];
  const label = (at, text, kind = "") => svg("text", { x: at[0], y: at[1], class: kind }, text);

  function map() {
    const canvas = html("canvas", { width: columns, height: H }),
      pen = canvas.getContext("2d");
    const style = getComputedStyle($("diagram"));
    const colours = { for: style.getPropertyValue("--for"), against: style.getPropertyValue("--against") };
    trace.effects.forEach((effects, d) =>
      effects.forEach((effect, j) => {
        pen.fillStyle = `rgb(${colours[side(effect)]} / ${0.8 * (Math.abs(effect) / (most || 1)) ** 0.8})`;
        pen.fillRect(columns - 1 - d, j, 1, 1);
      }),
    );
    const box = { x: MARGIN.left, y: MARGIN.top, width: column * columns, height: floor - MARGIN.top };
    const onclick = ({ clientY, target }) => {
      const j = clamp(Math.floor((clientY - target.getBoundingClientRect().top) / row), 0, H - 1);
      select({ ablate: `n-${j}-0`, neuron: j });
    };
    const tip = svg("title", {}, "Each neuron's state times its gradient. Click to follow a neuron and ablate it.");
    return [
      svg("rect", { ...box, class: "frame" }),
      svg("image", { ...box, href: canvas.toDataURL(), preserveAspectRatio: "none", onclick }, tip),
    ];
  }

  function symbol(d) {
    const effect = trace.inputs[d],
      size = (BAR_HEIGHT * Math.abs(effect)) / (largest(trace.inputs) || 1);
    const axis = floor + 22 + BAR_HEIGHT,
      text = data.labels[trace.tokens[d]];
    const glyph = text === "' '" ? "␣" : text === "0x0A" ? "↵" : text.startsWith("'") ? text.slice(1, -1) : "·";
    return svg(
      "a",
      { href: address({ from: d }), tabindex: -1, class: d === lead?.offset ? "symbol lead" : "symbol" },
      svg("title", {}, `${text} at offset ${d}: ${brief(effect)}. Click for its chains.`),
      svg("rect", {
        x: x(d) - column / 2,
        y: floor + 2,
        width: column,
        height: MARGIN.bottom - 4,
        rx: 3,
        class: "target",
      }),
      svg("rect", {
        x: x(d) - 3.5,
        y: effect < 0 ? axis : axis - size,
        width: 7,
        height: size + 0.5,
        class: side(effect),
      }),
      label([x(d), floor + 16], glyph),
    );
  }

  function path(chain, isLead) {
    const nodes = chain.neurons.map((j, n) => [x(chain.offset - n), y(j)]),
      every = Math.ceil(LABEL_WIDTH / column);
    const named = (n) => isLead && (nodes.length < 8 || n % every === 0) && chain.neurons[n] !== chain.neurons[n - 1];
    return svg(
      "g",
      { class: isLead ? "chain lead" : "chain" },
      svg("polyline", { points: [[x(chain.offset), floor + 3], ...nodes, end].join(" ") }),
      nodes.map(([cx, cy], n) => [
        svg("circle", { cx, cy, r: isLead ? 3 : 1.5 }),
        named(n) ? label([cx, cy - 6], `h${chain.neurons[n] + 1}`, "node") : [],
      ]),
    );
  }

  const ticks = new Set([0, ...[1, 2, 3, 4].map((quarter) => Math.ceil((H * quarter) / 4) - 1)]);
  $("diagram").replaceChildren(
    svg(
      "svg",
      {
        width: right + MARGIN.right,
        height,
        role: "img",
        "aria-label": "Chains from earlier symbols to the prediction",
      },
      map(),
      [...ticks].map((j) => label([MARGIN.left - 6, y(j) + 3], `h${j + 1}`, "tick")),
      label([MARGIN.left - 6, floor + 25 + BAR_HEIGHT], "effect", "tick"),
      label([MARGIN.left - 6, 9], "offset", "tick"),
      offsets.filter((d) => d % (columns > 20 ? 5 : 1) === 0).map((d) => label([x(d), 9], d, "offset")),
      offsets.map(symbol),
      chains.map((chain) => path(chain, false)),
      lead ? path(lead, true) : [],
      svg("rect", { x: end[0], y: end[1] - 13, width: 46, height: 26, rx: 6, class: "output" }),
      label([end[0] + 23, end[1] + 4], data.labels[trace.target]),
    ),
  );
  $("diagram").scrollLeft = right;
}
