// The study, unpacked. H neurons, V symbols; matrices are flat, row by row.

const data = JSON.parse(document.getElementById("data").textContent);

function unpack(base64, Type = Float32Array) {
  const binary = atob(base64),
    bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Type(bytes.buffer);
}

const H = data.hidden,
  V = data.symbols.length;
const weights = Object.fromEntries(Object.entries(data.weights).map(([name, packed]) => [name, unpack(packed)]));
const tokens = unpack(data.tokens, Int32Array),
  surprisal = unpack(data.surprisal),
  anchors = unpack(data.anchors);
const active = unpack(data.active, Int32Array),
  supports = unpack(data.supports);
const POSITIONS = surprisal.length;

// Events are numbered as in events.sn: the inputs, then h1+, h1-, h2+ and so on, then the outputs.
const FIRST_HIDDEN = V,
  FIRST_OUTPUT = V + 2 * H,
  EVENTS = FIRST_OUTPUT + V;
const isHidden = (event) => event >= FIRST_HIDDEN && event < FIRST_OUTPUT;
const hiddenEvent = (neuron, value = 1) => FIRST_HIDDEN + 2 * neuron + (value < 0);
const neuronOf = (event) => (event - FIRST_HIDDEN) >> 1;
const opposite = (event) => FIRST_HIDDEN + ((event - FIRST_HIDDEN) ^ 1);
const shortName = (event) => (isHidden(event) ? data.names[event] : data.labels[event % FIRST_OUTPUT]);

const range = (count, first = 0) => Array.from({ length: count }, (_, i) => first + i);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);

// The best `count` entries offered so far, by `size`.
class Best {
  entries = [];

  constructor(count) {
    this.count = count;
  }

  // `make` builds the entry, only if it is kept.
  offer(size, make) {
    if (!(size > (this.entries[this.count - 1]?.size ?? 0))) return;
    const place = this.entries.findIndex((entry) => entry.size < size);
    this.entries.splice(place < 0 ? this.entries.length : place, 0, { ...make(), size });
    this.entries.length = Math.min(this.entries.length, this.count);
  }

  static indices(values, count) {
    const best = new Best(count);
    values.forEach((value, index) => best.offer(Math.abs(value), () => ({ index })));
    return best.entries.map(({ index }) => index);
  }
}
