// What can be ablated, as in umrnn/parts.py. A part is {kind, source, destination}: the unit `source`, of kind "n",
// or a weight from an input to a sum ("x"), from a unit to a sum ("h"), or from a unit to an output ("y").

const neuronPart = (unit) => ({ kind: "n", source: unit, destination: 0 });
const partKey = ({ kind, source, destination }) => `${kind}-${source}-${destination}`;

// The inverse of `partKey`, or null if the model has no such part.
function parsedPart(key) {
  const [, kind, source, destination] = /^([xhyn])-(\d+)-(\d+)$/.exec(key) ?? [];
  const part = { kind, source: Number(source), destination: Number(destination) };
  if (kind === "n") return part.source < UNITS ? neuronPart(part.source) : null;
  return weightOf(part) === undefined ? null : part;
}

// The matrices, each with the kind of its patterns and the numbers of its first source and first destination.
const MATRICES = [
  ...layers.flatMap((layer) => {
    const { wx, wh, width, size, below, firstUnit, firstSum: destination } = layer;
    return [
      { kind: below ? "h" : "x", weights: wx, width, source: below?.firstUnit ?? 0, destination, layer },
      { kind: "h", weights: wh, width: size, source: firstUnit, destination, layer, isRecurrent: true },
    ];
  }),
  { kind: "y", weights: wy, width: topLayer?.size, source: topLayer?.firstUnit, destination: 0 },
];

// A view of a pattern's one weight, if the model has it.
function weightView(part) {
  for (const { kind, weights, width, source, destination } of MATRICES) {
    const [row, column] = [part.destination - destination, part.source - source];
    if (kind === part.kind && column >= 0 && column < width && row >= 0 && row * width < weights.length)
      return rowOf(weights, row * width + column, 1);
  }
}

const weightOf = (part) => weightView(part)?.[0];
