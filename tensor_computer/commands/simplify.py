"""`simplify EXPRESSION` or `simplify FILE.c`: the short form of mixed boolean-arithmetic, proved equal."""

import json
from argparse import ArgumentParser, Namespace

from train_harness.errors import UserError

LARGEST_RESULT = 5000  # operations and operands, once a function's variables are written out


def configure(parser: ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument(
        "source", help="an expression in C's syntax, or a .c file. Put -- before one that starts with -"
    )
    parser.add_argument("--bits", type=int, choices=(8, 16, 32, 64), help="the width of an expression (default: 64)")
    parser.add_argument("--function", metavar="NAME", help="the function of a file (default: its last)")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def main(options: Namespace) -> int:
    """Print the expression, and then how it was proved."""
    from tensor_computer.simplify.simplifier import deep_recursion, simplify
    from tensor_computer.simplify.source import read_expression, read_file, written

    is_file = options.source.lower().endswith((".c", ".h"))
    if options.bits and is_file:
        raise UserError("--bits is for an expression. A function has the width of its result.")
    if options.function and not is_file:
        raise UserError("--function goes with a .c file.")
    try:
        with deep_recursion():
            if is_file:
                tree, bits = read_file(options.source, options.function)
            else:
                tree, bits = read_expression(options.source, options.bits or 64)
            if (found := simplify(tree, bits)).size > LARGEST_RESULT:
                raise UserError(f"No form of under {LARGEST_RESULT:,} operations and operands was found.")
            text = written(found.tree, bits)
    except RecursionError:
        raise UserError("The expression is nested too deeply.") from None
    size = found.size
    if not is_file and len("".join(text.split())) > len("".join(options.source.split())):
        text, size = options.source.strip(), found.given_size
    if options.json:
        print(
            json.dumps({"expression": text, "bits": bits, "size": size, "given_size": found.given_size, "proved": True})
        )
    elif size == found.given_size:
        print(f"{text}\nNo shorter form was found.")
    else:
        means = "algebra and Z3" if found.queries else "algebra"
        print(f"{text}\nProved equal on all {bits}-bit words, by {means}. Size {found.given_size:,} became {size:,}.")
    return 0
