// The network's forward pass. Matrices are flat, row by row, in PyTorch's layout.
// The state is one vector of units: layer by layer, h and then any c. The rows of all layers are its "sums".

const sigmoid = (x) => 1 / (1 + Math.exp(-x));

// Each updates a layer's `state` in place, from a = wx x + bx and b = wh h + bh, which hold H rows for each gate.
const CELLS = {
  tanh(a, b, state, H) {
    for (let k = 0; k < H; k++) state[k] = Math.tanh(a[k] + b[k]);
  },
  relu(a, b, state, H) {
    for (let k = 0; k < H; k++) state[k] = Math.max(0, a[k] + b[k]);
  },
  gru(a, b, state, H) {
    for (let r = 0, z = H, n = 2 * H; r < H; r++, z++, n++) {
      const kept = sigmoid(a[z] + b[z]);
      state[r] = kept * state[r] + (1 - kept) * Math.tanh(a[n] + sigmoid(a[r] + b[r]) * b[n]);
    }
  },
  lstm(a, b, state, H) {
    for (let i = 0, f = H, g = 2 * H, o = 3 * H; i < H; i++, f++, g++, o++) {
      state[H + i] = sigmoid(a[f] + b[f]) * state[H + i] + sigmoid(a[i] + b[i]) * Math.tanh(a[g] + b[g]);
      state[i] = sigmoid(a[o] + b[o]) * Math.tanh(state[H + i]);
    }
  },
  // A reduced model's. Event k of space s stands at k S + s, and its state is 2 (p - 1 / K).
  softmax(a, b, state) {
    for (const space of this.spaces)
      softmax(space.map((unit) => a[unit] + b[unit])).forEach((p, k) => (state[space[k]] = 2 * (p - 1 / space.length)));
  },
};

const kernel = new Kernel(
  data.matrices.map((packed) => unpack(packed)), // each layer's wx and wh, and then wy
  Math.max(data.inputNames.length, data.sumNames.length, data.outputNames.length),
);

// The first layer's input, as a vector.
function inputVector(token) {
  const { width } = layers[0];
  if (inputVectors) return Float64Array.from(rowOf(inputVectors, token, width));
  return new Float64Array(width).fill(1, token, token + 1);
}

class Layer {
  constructor({ cell, parts, events, bx, bh }, [wx, wh], below) {
    Object.assign(this, { wx, wh, bx: unpack(bx), bh: unpack(bh) });
    this.update = CELLS[cell];
    this.below = below;
    this.rows = this.bh.length;
    this.size = this.wh.length / this.rows;
    this.width = this.wx.length / this.rows;
    this.units = parts * this.size;
    const spaces = events && this.size / events;
    this.spaces = range(spaces).map((s) => range(events).map((k) => k * spaces + s));
    this.firstUnit = below ? below.firstUnit + below.units : 0;
    this.firstSum = below ? below.firstSum + below.rows : 0;
    this.a = new Float64Array(this.rows);
    this.b = new Float64Array(this.rows);
  }

  own = (state) => state.subarray(this.firstUnit, this.firstUnit + this.units);
  h = (state) => state.subarray(this.firstUnit, this.firstUnit + this.size);
  holds = (unit) => unit >= this.firstUnit && unit < this.firstUnit + this.units;
  unitsFedBy = (row) => range(this.units / this.size).map((part) => part * this.size + (row % this.size));

  // Leaves the step's sums in `a` and `b`. The layer below has already taken its step.
  step(state, token) {
    const { wx, bx, a, b, width } = this;
    if (this.below) kernel.affine(wx, bx, this.below.h(state), a);
    else if (inputVectors) kernel.affine(wx, bx, inputVector(token), a);
    else for (let row = 0; row < a.length; row++) a[row] = wx[row * width + token] + bx[row];
    kernel.affine(this.wh, this.bh, this.h(state), b);
    this.update(a, b, this.own(state), this.size);
  }
}

const layers = [];
data.layers.forEach((layer, n) => layers.push(new Layer(layer, kernel.matrices.slice(2 * n), layers.at(-1))));
const topLayer = layers.at(-1),
  wy = kernel.matrices.at(-1),
  by = unpack(data.by),
  anchors = unpack(data.anchors);
const UNITS = data.unitNames.length;

// One step of every layer, in place. The `silenced` units are then 0.
function step(state, token, silenced = []) {
  for (const layer of layers) {
    layer.step(state, token);
    for (const unit of silenced) if (layer.holds(unit)) state[unit] = 0;
  }
  return state;
}

const readOut = (state) => kernel.affine(wy, by, topLayer.h(state), new Float64Array(by.length));

function logSumExp(logits) {
  let most = -Infinity,
    total = 0;
  for (const logit of logits) most = Math.max(most, logit);
  for (const logit of logits) total += Math.exp(logit - most);
  return most + Math.log(total);
}

function softmax(logits) {
  const total = logSumExp(logits);
  return logits.map((logit) => Math.exp(logit - total));
}

// The gradient of log P with respect to the outputs. A real-valued target is a unit Gaussian's, and NaN is not scored.
function outputErrors(outputs, target) {
  if (!targetVectors) return softmax(outputs).map((probability, o) => (o === target) - probability);
  return outputs.map((output, o) => targetVectors[target * by.length + o] - output || 0);
}

function logLikelihood(outputs, target) {
  if (!targetVectors) return outputs[target] - logSumExp(outputs);
  return -sum(outputErrors(outputs, target).map((error) => error * error)) / 2;
}

// The state before each position from `first` on. One vector is updated in place.
function* statesFrom(first) {
  const state = new Float64Array(UNITS);
  for (let t = first - (first % data.stride); t < POSITIONS; t++) {
    if (t % data.stride === 0) state.set(rowOf(anchors, t / data.stride, UNITS));
    if (starts.has(t)) state.fill(0);
    if (t >= first) yield state;
    step(state, tokens[t]);
  }
}
