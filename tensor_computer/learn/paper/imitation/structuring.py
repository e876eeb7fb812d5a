"""From the ways that control was seen to go, to nested `if` and `while`, which are all that a program has."""

from collections.abc import Collection, Iterator, Mapping
from itertools import count
from typing import NamedTuple, TypeAlias

from tensor_computer.learn.paper.imitation.fitting import Test
from tensor_computer.learn.paper.imitation.traces import END, CannotCloneError, Site

MOST_NODES = 4096  # visited. Code that two arms share is written in both, which can multiply.
BREAK = "break"


class Node(NamedTuple):
    """A site's statement, if it needs one, and where it leads: to the first of two ways when the test holds."""

    ways: tuple[Site, ...]
    statement: str = ""
    test: Test | None = None


class _If(NamedTuple):
    test: Test
    then: "Block"
    otherwise: "Block"


class _Loop(NamedTuple):
    body: "Block"  # repeated until a BREAK, after which the body has nothing more to do


Block: TypeAlias = list[str | _If | _Loop]


def structured(nodes: Mapping[Site, Node], entry: Site, *, returns: bool) -> list[str]:
    """Lines of pseudocode. Only a routine that `returns` a value can leave from anywhere."""
    graph = _Graph(nodes, returns)
    return [*_lines(graph.block(graph.landing(entry), {END: ""}), count())] or ["pass"]


class _Graph:
    def __init__(self, nodes: Mapping[Site, Node], returns: bool) -> None:
        self.nodes, self.returns, self.visited = nodes, returns, count()

    def landing(self, site: Site) -> Site:
        """The first site from here on that does something."""
        while site != END and not (self.nodes[site].statement or self.nodes[site].test):
            site = self.nodes[site].ways[0]
        return site

    def ways(self, site: Site) -> list[Site]:
        return [] if site == END else [self.landing(way) for way in self.nodes[site].ways]

    def reached(self, site: Site, ends: Collection[Site]) -> list[Site]:
        """All that control can come to after a site, nearest first. It does not go on from the `ends`."""
        found = self.ways(site)
        for each in found:
            found += [] if each in ends else [way for way in self.ways(each) if way not in found]
        return found

    def meeting(self, site: Site, ends: Collection[Site], outside: Collection[Site] = ()) -> Site | None:
        """The nearest place, not among `outside`, that every way from a site to one of the ends goes through."""
        for place in self.reached(site, ends):
            if place not in outside and {*self.reached(site, {*ends, place})}.isdisjoint({*ends} - {place}):
                return place
        return None

    def block(self, site: Site, ends: Mapping[Site, str], entering: bool = False) -> Block:
        """From a site to the first of the ends, which adds its own line. `entering` begins at a loop's head."""
        block: Block = []
        while site != END and (entering or site not in ends):
            if next(self.visited) > MOST_NODES:
                raise CannotCloneError("the reference's branches are too tangled")
            node, following = self.nodes[site], None
            if not entering and site in self.reached(site, ends):
                following = self._loop(block, site, ends)
            elif node.test is None:
                block.append(node.statement)
                (following,) = self.ways(site)
            else:
                following = self.meeting(site, ends)
                inner = ends if following is None else {**ends, following: ""}
                block.append(_If(node.test, *(self.block(way, inner) for way in self.ways(site))))
            if following is None:
                return block
            site, entering = following, False
        return [*block, *filter(None, [ends.get(site)])]

    def _loop(self, block: Block, head: Site, ends: Mapping[Site, str]) -> Site:
        body = [site for site in self.reached(head, ends) if site not in ends and head in self.reached(site, ends)]
        following = self.meeting(head, {*ends} - ({END} if self.returns else set()), body)
        if following is None:
            raise CannotCloneError("the reference leaves two loops at once")
        block.append(_Loop(self.block(head, {head: "", following: BREAK}, entering=True)))
        return following


def _lines(block: Block, flags: Iterator[int], flag: str = "") -> Iterator[str]:
    def nested(head: str, inner: Block, flag: str = flag) -> list[str]:
        return [head, *(f"    {line}" for line in [*_lines(inner, flags, flag)] or ["pass"])]

    for part in block:
        match part:
            case _If(test, [], otherwise):
                yield from nested(f"if {test.fails}:", otherwise) if otherwise else ()
            case _If(test, then, otherwise):
                yield from nested(f"if {test.holds}:", then)
                yield from nested("else:", otherwise) if otherwise else ()
            case _Loop([*before, _If(test, then, otherwise)]) if _breaks(part.body) == 1 and [BREAK] in (
                then,
                otherwise,
            ):
                text, rest = (test.holds, then) if otherwise == [BREAK] else (test.fails, otherwise)
                yield from _lines(before, flags)
                yield from nested(f"while {text}:", [*rest, *before])
            case _Loop(body):
                going = f"going{next(flags)}"
                yield f"{going} = 1"
                yield from nested(f"while {going} != 0:", body, going)
            case str():
                yield f"{flag} = 0" if part == BREAK else part


def _breaks(block: Block) -> int:
    return sum(_breaks(part.then + part.otherwise) if isinstance(part, _If) else part == BREAK for part in block)
