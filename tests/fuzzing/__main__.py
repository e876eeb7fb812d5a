"""Coverage-guided fuzzing of one reader. Anything but a result or a `UserError` is a fault.

pip install '.[fuzz]'
python -m tests.fuzzing assembly -max_total_time=60    # then any of libFuzzer's flags
"""

import gc
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from types import FunctionType

import atheris

from tests.fuzzing.readers import READERS
from train_harness.errors import UserError

PARSERS = ["isa", "tasks.readers", "statements.parsing", "statements.sketch", "statements.loading", "discrete.devices"]
INSTRUMENTED = (
    *(f"tensor_computer.{name}" for name in PARSERS),
    "tensor_computer.agents.networks.mnist",
    "tensor_computer.agents.networks.pictures",
    "extraction.language.proposal",
    "umrnn.files",
    "umrnn.vocabulary",
    "train_harness.record",
)


def main(name, *flags):
    reader = READERS[name]
    with tempfile.TemporaryDirectory() as scratch:
        path, corpus = Path(scratch, reader.name), Path(scratch, "corpus")
        corpus.mkdir()
        for number, sample in enumerate(reader.samples):
            (corpus / str(number)).write_bytes(sample)

        def attempt(contents):
            path.write_bytes(contents)
            with suppress(UserError):
                reader.read(path)

        # Numba cannot compile instrumented bytecode, so only the parsers are instrumented, once they are imported.
        attempt(reader.samples[0])
        for function in [each for each in gc.get_objects() if type(each) is FunctionType]:
            if (function.__module__ or "").startswith(INSTRUMENTED) and "semantics" not in function.__module__:
                atheris.instrument_func(function)
        atheris.instrument_func(attempt)
        atheris.Setup([sys.argv[0], str(corpus), "-timeout=20", *flags], attempt)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
