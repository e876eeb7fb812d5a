// One prediction, and the effects on it, as umrnn/explanation.py defines them; the tests hold the two together.
// An effect is log P as read, minus log P without the thing. Index d of each list belongs to step t - d.
// The generators yield the share that is done after each run of the model, so that the page can pause them.

const PATTERN_WORK = 1e9, // multiplications to spend on ablating each of two shortlists of patterns
  MIN_SHORTLIST = 32,
  MAX_SHORTLIST = 4096;
const replacements = unpack(data.replacements, Int32Array),
  replacementWeights = unpack(data.replacementWeights);

function* measured(items, measure) {
  const results = [];
  for (const item of items) {
    results.push(measure(item));
    yield results.length / items.length;
  }
  return results;
}

class Trace {
  #effects = new Map();

  constructor(t) {
    let first = t;
    while (t - first < data.depth && !starts.has(first)) first--;
    this.t = t;
    this.target = targets[t];
    this.offsets = range(t - first + 1);
    this.tokens = this.offsets.map((d) => tokens[t - d]);
    this.states = [statesFrom(first).next().value]; // ends with the state before the earliest step
    for (const token of this.tokens.toReversed()) this.states.unshift(step(this.states[0].slice(), token));
    this.outputs = readOut(this.states[0]);
    this.logP = logLikelihood(this.outputs, this.target);
    this.gradient = new Gradient(this);
  }

  // The outputs when the steps from `offset` on are run again, reading `token` there, with `silenced(d)` held at 0.
  #replay({ offset = this.offsets.length - 1, token = this.tokens[offset], silenced = () => [] }) {
    const state = this.states[offset + 1].slice();
    for (let d = offset; d >= 0; d--) step(state, d === offset ? token : this.tokens[d], silenced(d));
    return readOut(state);
  }

  #remembered(key, outputsWithout) {
    if (!this.#effects.has(key)) this.#effects.set(key, this.logP - logLikelihood(outputsWithout(), this.target));
    return this.#effects.get(key);
  }

  // The outputs without a neuron or pattern.
  without(part) {
    const { kind, source, destination } = part;
    if (kind === "n") return this.#replay({ silenced: () => [source] });
    const weight = weightOf(part);
    if (kind === "y") {
      // In the Universal Model the pattern gives 2|w| p(h±) = w h + |w|, and the output's resting support stays.
      const support = weight * this.states[0][source] + (data.outputsHaveSupport ? Math.abs(weight) : 0);
      return this.outputs.with(destination, this.outputs[destination] - support);
    }
    weightView(part).fill(0);
    const outputs = this.#replay({});
    weightView(part).fill(weight);
    return outputs;
  }

  effect(part) {
    return this.#remembered(partKey(part), () => this.without(part));
  }

  // The effect of some units, each at its own offset only. `nodes` come earliest first.
  #nodesEffect(nodes) {
    const silenced = (d) => nodes.filter(({ offset }) => offset === d).map(({ unit }) => unit);
    return this.#remembered(JSON.stringify(nodes), () => this.#replay({ offset: nodes[0].offset, silenced }));
  }

  // Each input's effect, against the weighted mean over the others that could stand in its place.
  *inputs() {
    const others = (offset) => range(replacements.length).filter((n) => replacements[n] !== this.tokens[offset]);
    const trials = this.offsets.flatMap((offset) => others(offset).map((n) => ({ offset, n })));
    const against = (offset, n) =>
      this.#remembered(`${offset} ${n}`, () => this.#replay({ offset, token: replacements[n] }));
    yield* measured(trials, ({ offset, n }) => against(offset, n));
    return this.offsets.map((offset) => {
      const total = sum(others(offset).map((n) => replacementWeights[n]));
      return sum(others(offset).map((n) => (replacementWeights[n] / total) * against(offset, n)));
    });
  }

  *neurons() {
    return yield* measured(range(UNITS).map(neuronPart), (part) => ({ part, effect: this.effect(part) }));
  }

  // A unit's effect at each of `offsets` alone.
  *steps(unit, offsets) {
    return yield* measured(offsets, (offset) => this.#nodesEffect([{ unit, offset }]));
  }

  *chains(count, offset) {
    yield* this.gradient.sweep();
    const chains = this.gradient.chains(count, offset);
    return yield* measured(chains, (chain) => ({ ...chain, effect: this.#nodesEffect(chain.nodes) }));
  }

  *patterns() {
    this.shortlist ??= yield* this.#shortlist();
    return yield* measured(this.shortlist, (part) => ({ part, effect: this.effect(part) }));
  }

  // The patterns to ablate: all that lead to the target, and as many others as the work allows. Half of those are the
  // largest to first order. That misses saturated neurons, so the rest push hardest on the neurons that matter most.
  *#shortlist() {
    yield* this.gradient.sweep();
    const neurons = yield* this.neurons(),
      { offsets } = this;
    const work = offsets.length * sum(layers.map(({ rows, size, below }) => rows * (size + (below?.size ?? 0))));
    const room = clamp(Math.floor(PATTERN_WORK / work), MIN_SHORTLIST, MAX_SHORTLIST),
      [steep, strong] = [new Best(room), new Best(room)];
    for (const { kind, weights, width, source: first, layer, isRecurrent } of MATRICES.filter(({ layer }) => layer)) {
      const read = offsets.map((d) =>
        kind === "x" ? inputVector(this.tokens[d]) : this.states[isRecurrent ? d + 1 : d].slice(first, first + width),
      );
      const histories = range(width).map((j) => read.map((vector) => vector[j])),
        peaks = histories.map(largest);
      for (let row = 0; row < layer.rows; row++) {
        const slopes = offsets.map((d) => this.gradient.ofSum(layer, isRecurrent ? "b" : "a", row, d)),
          importance = largest(layer.unitsFedBy(row).map((k) => neurons[layer.firstUnit + k].effect));
        rowOf(weights, row, width).forEach((weight, j) => {
          if (!peaks[j]) return;
          const make = () => ({ part: { kind, source: first + j, destination: layer.firstSum + row } });
          steep.offer(Math.abs(weight * dot(slopes, histories[j])), make);
          strong.offer(Math.abs(weight) * peaks[j] * (importance + Number.EPSILON), make);
        });
        yield row / layer.rows;
      }
    }
    const toTarget = (targetVectors ? range(by.length) : [this.target]).flatMap((destination) =>
      range(topLayer.size, topLayer.firstUnit).map((source) => ({ kind: "y", source, destination })),
    );
    const parts = [...steep.entries, ...strong.entries].map(({ part }) => part).concat(toTarget);
    return [...new Map(parts.map((part) => [partKey(part), part])).values()];
  }
}
