"""Where control goes in a row whose statements are distributions, so that its blocks are uncertain too.

Control is at one of 2 × slots + 1 places: entering a slot, finished, or coming round again to a loop's slot.
"""

from typing import NamedTuple

from torch import Tensor

from tensor_computer.soft.bits import constant, joined, read, share, stacked, total, widened


class Roles(NamedTuple):
    """The weight of each slot being each of these, as (..., slots)."""

    branch: Tensor
    loop: Tensor
    otherwise: Tensor
    end: Tensor


def routes(roles: Roles) -> tuple[Tensor, Tensor]:
    """From each slot, where control goes on to and where a jump past its block lands, as (..., slots, places)."""
    slots = roles.end.shape[-1]
    branch, loop, otherwise, end = ([role[..., slot : slot + 1] for slot in range(slots)] for role in roles)

    def only(position: int, size: int) -> Tensor:
        return widened(constant(1 << position, roles.end, position + 1), size)

    # Blocks are numbered by their slot plus 1; block 0 is the row itself, which no `end` closes.
    nothing, innermost = constant(0, roles.end, 1), only(0, slots + 1)
    parents, branches, loops, opened = [innermost], [nothing], [nothing], []
    closed, repeated = [], []
    for slot in range(slots):
        open_now, known = innermost[..., : slot + 1], stacked(parents)
        ended, replaced = end[slot] * open_now, otherwise[slot] * open_now * joined(*branches)
        opens = branch[slot] + loop[slot]
        opened.append(opens + replaced.sum(-1, keepdim=True))
        closed.append(widened(ended + replaced, slots + 1))
        repeated.append(widened(ended * joined(*loops), slots + 1)[..., 1:])
        parents.append(share(opens * innermost + read(replaced, known), opened[-1]))
        branches.append(share(branch[slot], opened[-1]))
        loops.append(share(loop[slot], opened[-1]))
        innermost = (1 - opens) * innermost - closed[-1] + read(ended, known) + opened[-1] * only(slot + 1, slots + 1)

    places = 2 * slots + 1
    off_end, off_parent = [only(slots, places)], []  # running off the row's end, from each block and from around it
    for block in range(1, slots + 1):
        off_parent.append(read(parents[block][..., :block], stacked(off_end)))
        off_end.append(loops[block] * only(slots + block, places) + (1 - loops[block]) * off_parent[-1])
    after = [*(only(slot, places) for slot in range(1, slots)), read(innermost, stacked(off_end))]

    onward, past = [], []
    for slot in range(slots):
        again = joined(constant(0, nothing, slots + 1), repeated[slot])
        onward.append(again + (1 - again.sum(-1, keepdim=True)) * after[slot])
        closers, jumps = joined(*(each[..., slot + 1 : slot + 2] for each in closed)), branch[slot] + loop[slot]
        jumps = jumps + otherwise[slot]
        unclosed, stray = opened[slot] - closers.sum(-1, keepdim=True), jumps - opened[slot]
        landings = [read(closers, stacked(after)), unclosed * off_parent[slot], stray * after[slot]]
        past.append(share(total(landings), jumps))
    return stacked(onward), stacked(past)
