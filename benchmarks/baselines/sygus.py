"""A bit trick as a SyGuS problem, solved by cvc5: `python -m benchmarks.baselines.sygus NAME CPU_SECONDS`.

cvc5 gets the learner's operations, and some advantages: the reference as a formula, the constants in that formula, and
shifts and divisions that never need a guard. It prints its time and its answer as JSON, or is ended at the limit.
"""

import json
import signal
import sys
import time

import cvc5

from tensor_computer.isa.opcodes import IMMEDIATE, Op
from tensor_computer.isa.semantics import unsigned
from tensor_computer.tasks.bit_tricks import BIT_TRICKS, BitTrick
from tensor_computer.verify.preconditions import assumption
from tensor_computer.verify.solving import Prover

WORD = "(_ BitVec 32)"
FUNCTIONS = {
    Op.ADD: "bvadd", Op.SUB: "bvsub", Op.MUL: "bvmul", Op.AND: "bvand", Op.OR: "bvor", Op.XOR: "bvxor",
    Op.SHL: "bvshl", Op.SHR: "bvlshr", Op.SRA: "bvashr", Op.DIV: "bvsdiv", Op.DIVU: "bvudiv", Op.REM: "bvsrem",
    Op.REMU: "bvurem", Op.SLT: "slt", Op.SLTU: "ult", Op.NOT: "bvnot",
}  # fmt: skip
# The library is incremental by default, unlike the command, and then does not use its methods for examples.
OPTIONS = {"sygus": "true", "sygus-si": "none", "incremental": "false"}


def _word(value: int) -> str:
    return f"#x{unsigned(value):08x}"


def _call(op: Op, a: str, b: str) -> str:
    return f"({FUNCTIONS[op]} {a})" if op == Op.NOT else f"({FUNCTIONS[op]} {a} {b})"


def problem(task: BitTrick) -> str:
    """The problem, in SyGuS 2.1."""
    names = [argument.name for argument in task.signature.arguments]
    registers, constants = dict(enumerate(names)), {_word(0), _word(1)}
    for op, d, a, b, imm in task.reference.code[:-1]:
        registers[IMMEDIATE] = _word(imm)
        registers[d] = _call(op, registers[a], registers.get(b, ""))
        constants.add(_word(imm))
    prover = Prover(60, None)
    assumed = assumption(task.preconditions, task.signature, [*map(prover.unknown_word, names)], prover)
    choices = " ".join([*names, *sorted(constants), *(_call(op, "Start", "Start") for op in task.operations)])
    lines = [
        "(set-logic BV)",
        *(
            f"(define-fun {test} ((a {WORD}) (b {WORD})) {WORD} (ite (bv{test} a b) {_word(1)} {_word(0)}))"
            for test in ("slt", "ult")
        ),
        f"(synth-fun f ({' '.join(f'({name} {WORD})' for name in names)}) {WORD}",
        f"  ((Start {WORD})) ((Start {WORD} ({choices}))))",
        *(f"(declare-var {name} {WORD})" for name in names),
        *([] if assumed is True else [f"(assume {assumed.sexpr()})"]),
        f"(constraint (= (f {' '.join(names)}) {registers[0]}))",
        "(check-synth)",
    ]
    return "\n".join(lines)


def solve(text: str, enumerator: str = "fast") -> str:
    """What cvc5 prints for a problem. Its own default, `auto`, takes tens of times as long on the easiest tricks."""
    solver = cvc5.Solver(cvc5.TermManager())
    for name, value in (OPTIONS | {"sygus-enum": enumerator}).items():
        solver.setOption(name, value)
    parser, printed = cvc5.InputParser(solver), ""
    parser.setStringInput(cvc5.InputLanguage.SYGUS_2_1, text, "problem")
    while not (command := parser.nextCommand()).isNull():
        printed += command.invoke(solver, parser.getSymbolManager())
    return printed


def satisfies(answer: str, claims: list[str]) -> bool:
    """Whether what `solve` printed is a function of which these claims hold."""
    if "define-fun" not in answer:
        return False
    solver = cvc5.Solver(cvc5.TermManager())
    parser, printed = cvc5.InputParser(solver), ""
    script = f"(set-logic ALL) {answer.strip()[1:-1]} (assert (and true {' '.join(claims)})) (check-sat)"
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "check")
    while not (command := parser.nextCommand()).isNull():
        printed += command.invoke(solver, parser.getSymbolManager())
    return printed.strip() == "sat"


def main(name: str, limit: str) -> None:
    """Time one problem, after one that warms the library."""
    text = problem(next(task for task in BIT_TRICKS if task.name == name))
    solve(problem(BIT_TRICKS[0]))
    signal.setitimer(signal.ITIMER_PROF, float(limit))
    started = time.process_time()
    answer = solve(text)
    print(json.dumps({"solved": "define-fun" in answer, "seconds": time.process_time() - started, "program": answer}))


if __name__ == "__main__":
    main(*sys.argv[1:])
