"""Linear algebra over GF(2). A vector is an integer, whose bits are its entries."""

from collections.abc import Iterable, Iterator, Sequence


class Span:
    """The XORs of some vectors. A combination is an integer too, with bit i set if it takes the vector added i-th."""

    def __init__(self, vectors: Iterable[int] = ()) -> None:
        self._basis: dict[int, tuple[int, int]] = {}  # by bit length: a vector, and the combination that makes it
        self.null_space: list[int] = []  # a basis of the combinations that make zero
        for vector in vectors:
            self.add(vector)

    @property
    def rank(self) -> int:
        """The number of independent vectors."""
        return len(self._basis)

    def add(self, vector: int) -> None:
        """Take in one more vector."""
        rest, combination = self._reduced(vector)
        combination |= 1 << self.rank + len(self.null_space)
        if rest:
            self._basis[rest.bit_length()] = rest, combination
        else:
            self.null_space.append(combination)

    def express(self, vector: int) -> int | None:
        """A combination that makes a vector, or None. It takes no vector that depends on earlier ones."""
        rest, combination = self._reduced(vector)
        return None if rest else combination

    def _reduced(self, vector: int) -> tuple[int, int]:
        combination, basis = 0, self._basis
        while pivot := basis.get(vector.bit_length()):
            vector ^= pivot[0]
            combination ^= pivot[1]
        return vector, combination


def linear_map(pairs: Iterable[tuple[int, int]]) -> tuple[dict[int, int], int] | None:
    """The linear map that takes each pair's first vector to its second, and the rank of the first vectors; or None.

    The map is the image of each bit position. Where the pairs leave a choice, the lower positions map to zero.
    """
    basis: dict[int, tuple[int, int]] = {}
    for vector, image in pairs:
        while pivot := basis.get(vector.bit_length()):
            vector ^= pivot[0]
            image ^= pivot[1]
        if vector:
            basis[vector.bit_length()] = vector, image
        elif image:
            return None
    images: dict[int, int] = {}
    for length, (vector, image) in sorted(basis.items()):
        for position in ones(vector):
            image ^= images.get(position, 0)
        images[length - 1] = image
    return {position: image for position, image in images.items() if image}, len(basis)


def ones(vector: int) -> Iterator[int]:
    """The positions of the bits that are set, from the lowest."""
    while vector:
        lowest = vector & -vector
        yield lowest.bit_length() - 1
        vector ^= lowest


def stacked(values: Sequence[int], width: int) -> int:
    """Vectors of one width, joined into one. The first is highest."""
    joined = 0
    for value in values:
        joined = joined << width | value
    return joined


def reflected(vector: int, width: int) -> int:
    """A vector with its bits in the opposite order."""
    return int(f"{vector:0{width}b}"[::-1], 2)
