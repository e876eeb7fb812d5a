// One prediction traced back, as umrnn/explanation.py does it; the tests hold the two together.
// A part is {kind, source, destination}: a weight of kind "x", "h" or "y", or the neuron `source`, of kind "n".

function dot(matrix, row, vector) {
  let sum = 0;
  for (let j = 0, start = row * H; j < H; j++) sum += matrix[start + j] * vector[j];
  return sum;
}

function step(h, token) {
  const next = new Float64Array(H);
  for (let k = 0; k < H; k++) next[k] = Math.tanh(weights.wx[k * V + token] + weights.bh[k] + dot(weights.wh, k, h));
  return next;
}

function logProbabilities(h) {
  const logits = range(V).map((o) => weights.by[o] + dot(weights.wy, o, h));
  const top = logits.reduce((a, b) => Math.max(a, b));
  const total = Math.log(logits.reduce((sum, logit) => sum + Math.exp(logit - top), 0));
  return logits.map((logit) => logit - top - total);
}

// h(first) to h(last), where h(-1) is the zero state.
function statesBetween(first, last) {
  const states = [];
  for (let h, t = first - ((first + 1) % data.stride); t <= last; t++) {
    const anchor = (t + 1) / data.stride;
    h = Number.isInteger(anchor)
      ? Float64Array.from(anchors.subarray(anchor * H, (anchor + 1) * H))
      : step(h, tokens[t]);
    if (t >= first) states.push(h);
  }
  return states;
}

// The sum of a matrix's rows, each times its share.
function mixed(matrix, shares) {
  const sum = new Float64Array(H);
  shares.forEach((share, row) => {
    for (let j = 0; j < H; j++) sum[j] += share * matrix[row * H + j];
  });
  return sum;
}

// Index d of each list belongs to step t - d.
class Trace {
  constructor(t) {
    this.t = t;
    this.target = tokens[t + 1];
    this.offsets = range(Math.min(data.depth, t) + 1);
    this.tokens = this.offsets.map((d) => tokens[t - d]);
    this.states = statesBetween(t - this.offsets.length, t).reverse();
    this.gates = this.states.map((h) => h.map((value) => 1 - value * value));
    this.probabilities = logProbabilities(this.states[0]).map(Math.exp);
    this.errors = this.probabilities.map((p, o) => (o === this.target) - p);
    this.g = [];
    this.gated = [];
    for (const d of this.offsets) {
      this.g.push(d ? mixed(weights.wh, this.gated[d - 1]) : mixed(weights.wy, this.errors));
      this.gated.push(this.g[d].map((value, j) => value * this.gates[d][j]));
    }
    this.inputs = this.gated.map((row, d) => row.reduce((sum, value, j) => sum + value * this.#wx(d, j), 0));
    this.effects = this.g.map((row, d) => row.map((value, j) => value * this.states[d][j]));
    this.onward = this.#onward();
    this.unablated = this.#replay();
  }

  #wx(d, j) {
    return weights.wx[j * V + this.tokens[d]];
  }

  // The largest |flow| from each neuron at each offset to the prediction.
  #onward() {
    const rows = [this.g[0].map(Math.abs)];
    for (const d of this.offsets.slice(1)) {
      const row = new Float64Array(H);
      for (let k = 0; k < H; k++) {
        const later = rows[d - 1][k] * this.gates[d - 1][k];
        for (let j = 0; j < H; j++) row[j] = Math.max(row[j], Math.abs(weights.wh[k * H + j]) * later);
      }
      rows.push(row);
    }
    return rows;
  }

  #replay() {
    return logProbabilities(this.tokens.reduceRight(step, this.states.at(-1)))[this.target];
  }

  // The offset at which `value` is largest in size, and that size.
  #peak(value) {
    let offset = 0,
      size = 0;
    for (const d of this.offsets) if (Math.abs(value(d)) > size) [offset, size] = [d, Math.abs(value(d))];
    return { offset, size };
  }

  attribution({ kind, source, destination }) {
    if (kind === "n") return this.#peak((d) => this.effects[d][source]);
    if (kind === "y") return { offset: 0, size: Math.abs(this.g[0][source]) * (destination === this.target) };
    if (kind === "h")
      return this.#peak((d) => d && weights.wh[destination * H + source] * this.gated[d - 1][destination]);
    const flow = (d) => (data.scoring === "exact" ? this.gated[d][destination] : d && this.g[d][destination]);
    return this.#peak((d) => (this.tokens[d] === source ? this.#wx(d, destination) * flow(d) : 0));
  }

  neurons(count) {
    const parts = range(H).map((source) => ({ kind: "n", source, destination: 0 }));
    return Best.indices(
      parts.map((part) => this.attribution(part).size),
      count,
    ).map((j) => parts[j]);
  }

  patterns(count) {
    const best = new Best(count),
      read = new Set(this.tokens);
    const offer = (kind, source, destination, size = this.attribution({ kind, source, destination }).size) =>
      best.offer(size, () => ({ kind, source, destination }));
    for (let k = 0; k < H; k++) {
      const peak = this.#peak((d) => d && this.gated[d - 1][k]).size;
      for (const symbol of read) offer("x", symbol, k);
      for (let j = 0; j < H; j++) offer("h", j, k, Math.abs(weights.wh[k * H + j]) * peak);
      offer("y", k, this.target);
    }
    return best.entries;
  }

  // The strongest chains from the symbols at `offsets`. `onward` is exact, so a beam of `count` misses none.
  chains(count, offsets = this.offsets) {
    let beam = new Best(count);
    const grow = (offset, neurons, d, weight) => {
      for (let k = 0; k < H; k++) {
        const flow = weight(k) * this.gates[d][k];
        beam.offer(Math.abs(flow) * this.onward[d][k], () => ({ offset, neurons: [...neurons, k], flow }));
      }
    };
    for (const d of offsets) grow(d, [], d, (k) => this.#wx(d, k));
    for (let d = Math.max(...offsets); d > 0; d--) {
      const { entries } = beam;
      beam = new Best(count);
      for (const chain of entries) {
        if (chain.offset < d) beam.offer(chain.size, () => chain);
        else grow(chain.offset, chain.neurons, d - 1, (k) => chain.flow * weights.wh[k * H + chain.neurons.at(-1)]);
      }
    }
    return beam.entries.map((chain) => ({ ...chain, flow: chain.flow * this.g[0][chain.neurons.at(-1)] }));
  }

  // The change in log P without `part`, to first order.
  estimate(part) {
    const { kind, source, destination } = part;
    if (kind === "y") return -weightOf(part) * this.errors[destination] * this.states[0][source];
    const cause = (d) => (kind === "x" ? this.tokens[d] === source : this.states[d + 1][source]);
    const effect = (d) =>
      kind === "n" ? this.effects[d][source] : weightOf(part) * this.gated[d][destination] * cause(d);
    return -this.offsets.reduce((sum, d) => sum + effect(d), 0);
  }

  // The change in log P when the traced steps are run again without `part`.
  change(part) {
    const rows = weightsOf(part),
      saved = rows.map((row) => row.slice());
    for (const row of rows) row.fill(0);
    const ablated = this.#replay();
    rows.forEach((row, i) => row.set(saved[i]));
    return ablated - this.unablated;
  }
}

// Views of a part's weights.
function weightsOf({ kind, source, destination }) {
  const row = (matrix, index, width) => matrix.subarray(index * width, (index + 1) * width);
  if (kind === "n") return [row(weights.wx, source, V), row(weights.wh, source, H), row(weights.bh, source, 1)];
  return [row(weights[`w${kind}`], destination * (kind === "x" ? V : H) + source, 1)];
}

const weightOf = (part) => weightsOf(part)[0][0];
