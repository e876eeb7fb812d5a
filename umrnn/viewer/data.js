// The study, unpacked. Position t reads the input `tokens[t]` and predicts `targets[t]`, or nothing if that is -1.

const data = JSON.parse(document.getElementById("data").textContent);

function unpack(base64, Type = Float32Array) {
  const binary = atob(base64),
    bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Type(bytes.buffer);
}

const range = (count, first = 0) => Array.from({ length: count }, (_, i) => first + i);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const dot = (left, right) => left.reduce((total, value, n) => total + value * right[n], 0);
const rowOf = (matrix, index, width) => matrix.subarray(index * width, (index + 1) * width);

const tokens = unpack(data.tokens, Int32Array),
  targets = unpack(data.targets, Int32Array),
  surprisal = unpack(data.surprisal);
// With real-valued inputs or targets, a token or target is the number of a row of these.
const inputVectors = data.inputs.vectors && unpack(data.inputs.vectors),
  targetVectors = data.outcomes.vectors && unpack(data.outcomes.vectors);
const POSITIONS = tokens.length;
const starts = new Set(data.starts);
const scored = range(POSITIONS).filter((t) => targets[t] >= 0);
const inputLabel = (t) => data.inputs.labels[tokens[t]];
const targetLabel = (t) => data.outcomes.labels[targets[t]];
const isLast = (t) => t + 1 === POSITIONS || starts.has(t + 1);
const readsBytes = !data.isSpaced && data.inputs.symbols.every(({ length }) => length === 1);
const NOUN = readsBytes ? "byte" : inputVectors ? "input" : "symbol";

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
