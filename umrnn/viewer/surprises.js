// The predictions ranked by surprisal: a few are listed under the text, and keys step through them all.

const LISTED_SURPRISES = 5;
const ranking = scored.toSorted((a, b) => surprisal[b] - surprisal[a]);

const surprises = {
  rank: 0, // where stepping has got to

  // From any other prediction, the first step returns to the list.
  go(direction) {
    if (ranking[this.rank] === textPanel.t) this.rank = clamp(this.rank + direction, 0, ranking.length - 1);
    select(atPosition(ranking[this.rank]), "surprise");
  },

  show(chosen) {
    const first = this.rank - (this.rank % LISTED_SURPRISES),
      listed = ranking.slice(first, first + LISTED_SURPRISES);
    if (listed.includes(chosen)) this.rank = first + listed.indexOf(chosen);
    const entry = (t, n) =>
      link(atPosition(t), [`${count(first + n + 1)}. `, literal(targetLabel(t)), ` ${brief(surprisal[t])}`], {
        title: `Position ${count(t)}: ${brief(surprisal[t])} bits`,
        "aria-current": t === chosen,
      });
    fill($("surprises"), aside("Most surprising, in bits"), listed.map(entry));
  },
};
