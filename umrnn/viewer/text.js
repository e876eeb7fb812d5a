// The text, a page at a time, coloured by surprisal or by a neuron. Symbol i is predicted at position i - 1.

const PAGE = 4096,
  MAX_UTF8_BYTES = 4;
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
// The darkest colour is the text's own 99th percentile, so that a memorised text shows its weak spots too.
const FULL_BITS = Number(surprisal.toSorted()[Math.floor(0.99 * POSITIONS)].toPrecision(1)) || 1;
const shade = (bits) => 0.8 * Math.min(1, bits / FULL_BITS);

// The character that starts at symbol i, and how many symbols it takes. Null where the bytes are not UTF-8.
function characterAt(i) {
  const bytes = [];
  for (let length = 1; length <= MAX_UTF8_BYTES && i + length <= tokens.length; length++) {
    bytes.push(...data.symbols[tokens[i + length - 1]]);
    try {
      return [utf8.decode(Uint8Array.from(bytes)), length];
    } catch {} // a longer run may be a character
  }
  return [null, 1];
}

// One element for each symbol. A character stands at its first byte, and each further byte is a dot.
function glyphs(first, stop) {
  const spans = [];
  while (first + spans.length < stop) {
    const i = first + spans.length,
      [character, length] = characterAt(i);
    if (character === "\n") spans.push(html("span", { class: "newline" }, character));
    else if (character !== null && (character === "\t" || !/\p{C}/u.test(character)))
      spans.push(html("span", {}, character));
    else
      spans.push(
        html(
          "span",
          { class: "code" },
          data.symbols[tokens[i]].map((b) => b.toString(16).padStart(2, "0")),
        ),
      );
    for (let more = 1; more < length; more++) spans.push(html("span", { class: "continued" }));
  }
  return spans.slice(0, stop - first);
}

const textPanel = {
  first: 0,
  spans: [],
  marked: [],

  start() {
    const bins = ($("overview").width = Math.min($("overview").width, POSITIONS)),
      sums = new Float64Array(bins);
    surprisal.forEach((bits, t) => (sums[Math.floor((t * bins) / POSITIONS)] += (bits * bins) / POSITIONS));
    const pen = $("overview").getContext("2d"),
      colour = getComputedStyle($("text")).getPropertyValue("--surprise");
    sums.forEach((bits, x) => {
      pen.fillStyle = `rgb(${colour} / ${shade(bits)})`;
      pen.fillRect(x, 0, 1, 1);
    });
    $("overview").onclick = ({ offsetX, target }) =>
      this.choose(Math.floor((offsetX / target.clientWidth) * POSITIONS));
    $("text").onclick = ({ target }) => {
      if (this.spans.includes(target)) this.choose(this.first + this.spans.indexOf(target) - 1);
    };
    $("find").oninput = () => $("find").setCustomValidity("");
    $("find").addEventListener("keydown", ({ key }) => key === "Enter" && this.find($("find").value));
  },

  choose(t, small = false) {
    select({ t: clamp(t, 0, POSITIONS - 1), from: null }, small);
  },

  // Go to the last symbol of the next occurrence, starting again from the top if there is none.
  find(query) {
    const binary = (bytes) => String.fromCharCode(...bytes),
      symbols = data.symbols.map(binary);
    const text = Array.from(tokens, (token) => symbols[token]),
      whole = text.join("");
    const wanted = binary(new TextEncoder().encode(query)),
      passed = text.slice(0, this.t + 2).join("").length;
    const at = [passed - wanted.length + 1, 0].map((start) => whole.indexOf(wanted, start)).find((index) => index >= 0);
    $("find").setCustomValidity(at === undefined ? "Not in the text." : "");
    let end = 0;
    if ($("find").reportValidity())
      this.choose(text.findIndex(({ length }) => (end += length) >= at + wanted.length) - 1);
  },

  // Go to the nearest symbol on the line above (-1) or below (1).
  changeLine(direction) {
    const box = (i) => this.spans[i - this.first]?.getClientRects()[0],
      here = box(this.t + 1);
    const lines = (i) =>
      Math.abs(Math.round((box(i).top - here.top) / parseFloat(getComputedStyle($("text")).lineHeight)));
    const gap = (i) => (lines(i) ? Math.abs(box(i).left - here.left) : Infinity);
    let nearest = this.t + 1,
      i = nearest;
    for (; box(i) && lines(i) < 2; i += direction) if (gap(i) < gap(nearest)) nearest = i;
    this.choose((nearest === this.t + 1 ? i : nearest) - 1, true);
  },

  show(trace) {
    const first = Math.floor((trace.t + 1) / PAGE) * PAGE,
      neuron = chosenIndex("neuron", H);
    const stop = Math.min(first + PAGE, tokens.length);
    if (!this.spans.length || first !== this.first || neuron !== this.neuron) this.lay(first, stop, neuron);
    this.t = trace.t;
    this.mark(trace);
    $("legend").replaceChildren(
      ...(neuron === null
        ? ["surprisal  0", html("i", { class: "ramp surprise" }), `${FULL_BITS} bits or more`]
        : [
            `h${neuron + 1}  −1`,
            html("i", { class: "ramp neuron" }),
            "+1  ",
            link({ neuron: null }, "show surprisal"),
          ]),
    );
    const whole = first === 0 && stop === data.length;
    const rest = data.length > tokens.length ? ` This page holds the first ${count(tokens.length)}.` : "";
    $("paging").textContent = whole
      ? ""
      : `Symbols ${count(first)} to ${count(stop - 1)} of ${count(data.length)}.${rest}`;
  },

  lay(first, stop, neuron) {
    const states = neuron === null ? null : statesBetween(first, stop - 1);
    Object.assign(this, { first, neuron, spans: glyphs(first, stop) });
    this.spans.forEach((span, n) => {
      const t = first + n - 1,
        h = states?.[n][neuron];
      span.style.backgroundColor = states ? tint(side(h), 0.6 * Math.abs(h)) : tint("surprise", shade(surprisal[t]));
      span.title =
        data.labels[tokens[t + 1]] + (t < 0 ? "" : `: ${brief(surprisal[t])} bits`) + (states ? `, ${brief(h)}` : "");
    });
    $("text").replaceChildren(...this.spans);
  },

  // Outline the predicted symbol, and underline the earlier ones by their effect on it.
  mark({ t, inputs }) {
    for (const span of this.marked) {
      span.style.boxShadow = "";
      span.classList.remove("chosen");
    }
    const here = t + 1 - this.first,
      most = largest(inputs);
    this.marked = this.spans.slice(Math.max(0, here - inputs.length), here + 1).reverse();
    this.marked.slice(1).forEach((span, d) => {
      span.style.boxShadow = `0 3px ${tint(side(inputs[d]), Math.abs(inputs[d]) / most)}`;
    });
    this.marked[0].classList.add("chosen");
    this.marked[0].scrollIntoView({ block: "nearest" });
  },
};
