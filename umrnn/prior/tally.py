"""The inner loop of exact counting. Shapes: D offsets, V symbols, and one more for "before the text"."""

from train_harness.kernel import inlined, kernel
from umrnn.compiled.matrices import Array

FIELDS = OFFSET, WITNESS, COUNT, CONTEXT = range(4)


@inlined
def _add(table: Array, text: Array, positions: Array, last: int) -> None:
    """Count the symbols behind `positions`. Row r of `table` (D, V + 1) is for offset `last` - r."""
    for t in positions:
        behind = text[t - last :]
        for row in range(len(table)):
            table[row, behind[row]] += 1


@inlined
def _take(table: Array, text: Array, found: Array, field: int, last: int) -> None:
    """Copy each found pattern's cell of `table` into its `field`."""
    for n in range(len(found)):
        found[n, field] = table[last - found[n, OFFSET], text[found[n, WITNESS] - found[n, OFFSET]]]


@inlined
def _clear(table: Array, text: Array, positions: Array, last: int) -> None:
    if 8 * len(positions) > table.shape[1]:
        cells = table.reshape(table.size)
        for cell in range(len(cells)):
            cells[cell] = 0
    else:
        for t in positions:
            behind = text[t - last :]
            for row in range(len(table)):
                table[row, behind[row]] = 0


@kernel
def extend(text: Array, positions: Array, bounds: Array, last: int, support: int, tables: Array, found: Array) -> int:
    """Find each pattern that adds one symbol, at one of the D offsets up to `last`, to a known context.

    `bounds` cuts `positions` into those of each context, and these are sorted by the symbol that follows. `tables`
    (2, D, V + 1) starts and ends at zero. Patterns that occur `support` times become rows of `found`.
    """
    contexts, joint, total = tables[0], tables[1], 0
    for group in range(len(bounds) - 1):
        members, stop, group_first = positions[bounds[group] : bounds[group + 1]], 0, total
        while stop < len(members):
            start, output, first = stop, text[members[stop] + 1], total
            while stop < len(members) and text[members[stop] + 1] == output:
                stop += 1
            if stop - start < support:
                _add(contexts, text, members[start:stop], last)
                continue
            for t in members[start:stop]:
                behind = text[t - last :]
                for row in range(len(joint)):
                    symbol = behind[row]
                    count = joint[row, symbol] + 1
                    joint[row, symbol] = count
                    contexts[row, symbol] += 1
                    if count == support and symbol != joint.shape[1] - 1:
                        found[total, OFFSET], found[total, WITNESS] = last - row, t
                        total += 1
            _take(joint, text, found[first:total], COUNT, last)
            _clear(joint, text, members[start:stop], last)
        _take(contexts, text, found[group_first:total], CONTEXT, last)
        _clear(contexts, text, members, last)
    return total
