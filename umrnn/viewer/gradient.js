// The gradient of one prediction's log P. It only proposes chains and patterns; their effects are then measured.
// Index d of each list belongs to step t - d.

const NUDGE = 1e-6;

// How a layer's new units move with each gate's `a` and `b`, and with each part of its `own` state, at its last step.
// A cell treats its neurons separately, so nudging a whole gate gives every neuron's central difference at once.
// A softmax does not: there the slope is 2 p, and what it multiplies is first lessened by its `spaceMean`.
function slopesOf(layer, own) {
  if (layer.spaces.length) {
    const state = own.slice();
    layer.update(layer.a, layer.b, state);
    const slope = state.map((value) => value + 2 / layer.spaces[0].length);
    return { a: [slope], b: [slope], own: [slope.map(() => 0)] };
  }
  const along = (vector) =>
    range(vector.length / layer.size).map((block) => {
      const entries = rowOf(vector, block, layer.size),
        saved = entries.slice();
      const [low, high] = [-NUDGE, NUDGE].map((nudge) => {
        entries.set(saved.map((value) => value + nudge));
        const updated = own.slice();
        layer.update(layer.a, layer.b, updated, layer.size);
        return updated;
      });
      entries.set(saved);
      return high.map((value, unit) => (value - low[unit]) / (2 * NUDGE));
    });
  return { a: along(layer.a), b: along(layer.b), own: along(own) };
}

// The mean of `value(event)` over the space of unit k, weighted by probability. Other cells have no spaces.
const spaceMean = ({ spaces }, slope, k, value) =>
  spaces.length && sum(spaces[k % spaces.length].map((event) => (slope[event] / 2) * value(event)));

// How a layer's new units move when each of its sums moves by `push(row)`.
function response(layer, slopes, push) {
  const { units, size } = layer,
    moves = new Float64Array(units);
  slopes.forEach((slope, gate) => {
    for (let k = 0; k < size; k++) {
      const amount = push(gate * size + k) - spaceMean(layer, slope, k, push);
      for (let unit = k; unit < units; unit += size) moves[unit] += slope[unit] * amount;
    }
  });
  return moves;
}

class Gradient {
  slopes = []; // of each layer
  g = []; // of log P, with respect to each unit
  onward = []; // the largest |flow| from each unit to the prediction

  constructor(trace) {
    this.trace = trace;
  }

  // Take the backward pass as far as it has not yet gone.
  *sweep() {
    const { offsets, states, tokens: read, outputs, target } = this.trace;
    for (const d of offsets.slice(this.g.length)) {
      const state = states[d + 1].slice();
      this.slopes[d] = layers.map((layer) => {
        layer.step(state, read[d]);
        return slopesOf(layer, layer.own(states[d + 1]).slice());
      });
      const g = (this.g[d] = new Float64Array(UNITS));
      if (d === 0)
        outputErrors(outputs, target).forEach((error, o) =>
          rowOf(wy, o, topLayer.size).forEach((weight, j) => (g[topLayer.firstUnit + j] += error * weight)),
        );
      const onward = (this.onward[d] = g.map(Math.abs));
      for (let unit = UNITS - 1; unit >= 0; unit--)
        for (const { first, offset, weights } of this.linksFrom(unit, d))
          for (let k = 0; k < weights.length; k++) {
            g[unit] += weights[k] * this.g[offset][first + k];
            onward[unit] = Math.max(onward[unit], Math.abs(weights[k]) * this.onward[offset][first + k]);
          }
      yield d / offsets.length;
    }
  }

  // The derivatives, with respect to one unit, of its layer at the next step and of the layer above at this one.
  linksFrom(unit, d) {
    const n = layers.findIndex((layer) => layer.holds(unit)),
      [layer, above] = layers.slice(n);
    const j = unit - layer.firstUnit,
      { size } = layer,
      links = [];
    if (d > 0) {
      const { b, own } = this.slopes[d - 1][n];
      const weights = response(layer, j < size ? b : [], (row) => layer.wh[row * size + j]);
      for (let part = j % size; part < layer.units; part += size) weights[part] += own[Math.floor(j / size)][part];
      links.push({ first: layer.firstUnit, offset: d - 1, weights });
    }
    if (above && j < size) {
      const weights = response(above, this.slopes[d][n + 1].a, (row) => above.wx[row * size + j]);
      links.push({ first: above.firstUnit, offset: d, weights });
    }
    return links;
  }

  // The gradient with respect to one row of a layer's `a` or `b`.
  ofSum(layer, which, row, d) {
    const slope = this.slopes[d][layers.indexOf(layer)][which][Math.floor(row / layer.size)];
    const g = (k) => this.g[d][layer.firstUnit + k];
    return sum(layer.unitsFedBy(row).map((k) => slope[k] * (g(k) - spaceMean(layer, slope, k, g))));
  }

  // The chains of largest |flow| from the input at `offset`. `onward` is exact, so a beam of `count` misses none.
  chains(count, offset) {
    const [bottom] = layers,
      drive = kernel.affine(bottom.wx, new Float64Array(bottom.rows), inputVector(this.trace.tokens[offset]), bottom.a);
    const isWhole = ({ nodes }) => nodes.at(-1).offset === 0 && topLayer.holds(nodes.at(-1).unit);
    let beam = new Best(count);
    const grow = ({ nodes, flow }, { first, offset, weights }) =>
      weights.forEach((weight, k) =>
        beam.offer(Math.abs(flow * weight) * this.onward[offset][first + k], () => ({
          nodes: [...nodes, { unit: first + k, offset }],
          flow: flow * weight,
        })),
      );
    const weights = response(bottom, this.slopes[offset][0].a, (row) => drive[row]);
    grow({ nodes: [], flow: 1 }, { first: 0, offset, weights });
    // Every chain from one input crosses the same steps and layers, so they all end together.
    while (!beam.entries.every(isWhole)) {
      const { entries } = beam;
      beam = new Best(count);
      for (const chain of entries) {
        const { unit, offset } = chain.nodes.at(-1);
        for (const link of this.linksFrom(unit, offset)) grow(chain, link);
      }
    }
    return beam.entries.map(({ nodes, flow }) => ({ nodes, flow: flow * this.g[0][nodes.at(-1).unit] }));
  }
}
