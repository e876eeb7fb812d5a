// A variable along a text. The shade is what the network's state says, and the line beneath is what the program says.

const GOLDEN_ANGLE = 137.5; // between the hues of successive categories

function trackCard({ name, notes, code, events, is_ordered: isOrdered, is_spaced: isSpaced, ...along }) {
  const colour = (event, strength) =>
    isOrdered
      ? tint("high", (strength * event) / (events.length - 1))
      : `oklch(0.7 0.15 ${event * GOLDEN_ANGLE} / ${strength})`;
  const lines = [];
  glyphs(0, along.symbols.length, (place) => along.symbols[place]).forEach((span, t) => {
    const [program, network] = [along.program[t], along.network[t]];
    span.style.backgroundColor = colour(network, 0.4);
    span.style.boxShadow = `0 3px ${colour(program, 1)}`;
    span.dataset.value = events[program];
    span.title = `program: ${events[program]}\nnetwork: ${events[Math.round(network)]}`;
    if (along.opens[t] || !t) lines.push([]);
    lines.at(-1).push(span);
  });
  const swatch = (event) => [html("i", { class: "swatch", style: `--colour: ${colour(event, 0.7)}` }), events[event]];
  const key = isOrdered
    ? [`${events[0]} `, html("i", { class: "ramp", style: `background: linear-gradient(90deg, transparent, ${tint("high", 1)})` }), events.at(-1)]
    : range(events.length).map((event) => [swatch(event), "  "]);
  const about = [html("h2", {}, name), notes.map((note) => html("p", {}, note)), code ? html("pre", {}, code) : []];
  const text = html(
    "div",
    { class: `text scrolls ${isSpaced ? "words" : ""}`, tabindex: 0, "aria-label": `${name} along the text` },
    lines.map((line) => html("div", {}, line)),
  );
  const legend = hint("Shaded as the network has it, underlined as the program does:  ", key);
  return html("section", { class: "card track" }, html("div", {}, about), html("div", {}, text, legend));
}
