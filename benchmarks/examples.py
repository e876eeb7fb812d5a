"""How the time to read and learn a table grows with its rows."""

import json
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import process_time

from benchmarks.timing import print_table
from tensor_computer.learn.api import learn
from tensor_computer.tasks.examples import ExamplesTask

TITLE = "Large tables"
SIZES = (1_000, 100_000)


def words(random: Random) -> str:
    """Two words, and three times the larger."""
    a, b = random.randint(-9999, 9999), random.randint(-9999, 9999)
    return f"{a},{b},{3 * max(a, b)}"


def packets(random: Random) -> str:
    """Hex bytes, and their 8-bit sum."""
    packet = random.randbytes(random.randint(2, 12))
    return f"{packet.hex(' ')},{sum(packet) % 256:02x}"


def records(random: Random) -> str:
    """An array and its sum, in JSON."""
    values = [random.randint(-99, 99) for _ in range(random.randint(1, 12))]
    return json.dumps({"args": [values], "result": sum(values)})


def orders(random: Random) -> str:
    """Ten columns as a spreadsheet keeps them, and a fee that is 35 cents a kilogram."""
    day, kg = date(2020, 1, 1) + timedelta(random.randrange(2000)), random.randint(1, 99)
    labels = f"{random.choice(('Gold', 'gold', 'Basic'))},{random.choice(('yes', 'no'))},c{random.randrange(10**6)}x"
    numbers = f'"${random.randrange(10**6) / 100:,.2f}",{random.randrange(30)}%,{random.randrange(9)},{kg}'
    return f"{random.randrange(10**9)},{day:%d/%m/%Y},{labels},{numbers},{kg * 35 / 100:.2f}"


def measure(row: Callable[[Random], str], size: int, folder: Path) -> list[str]:
    """One line of the table."""
    random, path = Random(0), folder / row.__name__
    path.write_text("\n".join(row(random) for _ in range(size)))
    started = process_time()
    task = ExamplesTask.from_file(path)
    read = process_time()
    solved = learn(task).solved
    return [row.__name__, f"{size:,}", f"{read - started:.2f}", f"{process_time() - read:.2f}", str(solved)]


def main() -> None:
    """Time each kind of file at each size, once the kernels are loaded."""
    with TemporaryDirectory() as folder:
        for row in (words, packets):
            measure(row, SIZES[0], Path(folder))
        lines = [measure(row, size, Path(folder)) for row in (words, packets, records, orders) for size in SIZES]
    print_table("Learning from a table", ["file", "rows", "reading (CPU s)", "learning (CPU s)", "solved"], lines)


if __name__ == "__main__":
    main()
