"""What `analysis=program` does with a language model."""

import time

from extraction import showing
from extraction.language import printing
from extraction.language.texts import Texts, divided
from extraction.language.variables import Variable, discover, table
from umrnn.study import Study
from umrnn.tables import Table
from umrnn.viewer.blocks import Track

SHOWN_SYMBOLS = 1024


def analyse(study: Study) -> None:
    """Find the model's variables, print them, and write `program.py`, their event spaces and the viewer's page."""
    started, texts = time.perf_counter(), divided(study.model, study.data, study.run.seed)
    variables, rejected = discover(texts, study.run.seed, lambda: study.run.interrupted)
    passing = sum(variable.passes for variable in variables)
    finding = (
        f"No short program equals a language model, but {passing} of this one's variables pass the causal test."
        if passing
        else "No variable that passes the causal test was found."
    )
    blocks: list[str | Table] = [f"{finding} {texts.origin}", *([table(variables)] if variables else [])]
    study.run.progress.say(
        "".join(f"\n{block}\n" for block in [*blocks, *(each.python for each in variables)]).rstrip()
    )
    study.show(showing.PAGE, *blocks, *(track(texts, variable) for variable in variables))
    if rejected:
        rows = [(words, round(score.agreement, 2), round(score.control, 2), score.trials) for words, score in rejected]
        caption = "Rules that the state follows in part, but that failed the causal test on the fitted text"
        study.show(showing.PAGE, Table(caption, ["meaning", "causal", "random", "trials"], rows))
    rules = {variable.name: variable.rule for variable in variables if variable.rule}
    study.run.write("program.py", printing.module(rules, study.model.vocabulary))
    showing.write_spaces(study, [variable.space for variable in variables], showing.FOLDER)
    study.summary["program"] = {
        "function": printing.FUNCTION,
        "verdict": "approximate" if passing else "unsolved",
        "solved": False,
        "reason": finding,
        "agreement": None,
        "text": texts.origin,
        "variables": [variable.record() for variable in variables],
    }
    study.summary["seconds"]["program"] = time.perf_counter() - started


def track(texts: Texts, variable: Variable, is_ordered: bool = True) -> Track:
    """A variable along the stretch of held-out text in which its value varies most."""
    corpus = texts.held_out
    spreads = [part.double().var(correction=0).item() * len(part) for part in variable.values.split(SHOWN_SYMBOLS)]
    start = SHOWN_SYMBOLS * spreads.index(max(spreads))
    shown, data = slice(start, start + SHOWN_SYMBOLS), corpus.data.span(start, start + SHOWN_SYMBOLS)
    drawn = showing.track(corpus.model, data, corpus.states[shown], variable.values[shown], variable.space, is_ordered)
    cost = f"Without it the network loses {variable.bpc_lost:.3f} bpc."
    return drawn._replace(notes=[variable.description, showing.in_words(variable.causal), cost], code=variable.python)
