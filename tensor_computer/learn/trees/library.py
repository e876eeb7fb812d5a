"""A user's routines as leaves: each is applied to the variables in scope, and so is as easy to find as one of them."""

from collections.abc import Collection, Sequence
from itertools import islice, permutations

from tensor_computer.language.tree import Function, Tree, Variable, parameters, substituted

CALL_BITS, ARGUMENT_BITS = 2.0, 1.0  # beyond a plain variable
MOST_APPLICATIONS = 24  # of one routine


def applications(library: Sequence[Function], variables: Collection[Variable]) -> dict[Tree, float]:
    """Each routine's body on distinct variables of its arguments' types, with the bits at which it is tried."""
    found = {}
    for function in library:
        names = parameters(function.schema)
        usable = [each for each in variables if any(each.type == name.type for name in names)]
        choices = permutations(usable, len(names))
        fitting = (chosen for chosen in choices if all(a.type == b.type for a, b in zip(chosen, names, strict=True)))
        for chosen in islice(fitting, MOST_APPLICATIONS):
            body = substituted(function.results[0], dict(zip(names, chosen, strict=True)))
            found[body] = CALL_BITS + ARGUMENT_BITS * len(names)
    return found
