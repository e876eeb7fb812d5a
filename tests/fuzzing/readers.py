"""Every reader of users' files, with sound files for the property tests and the fuzzer to damage."""

import gzip
import io
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image

from tests.networks import shapes
from tests.tasks.workbooks import workbook

ROOT = Path(__file__).resolve().parents[2]
TESTS = ROOT / "tests"


class Reader(NamedTuple):
    read: Callable[[Path], object]  # imports what it tests, so that the fuzzer can instrument it
    name: str
    samples: list[bytes]


def program(path):
    from tensor_computer.isa.assembler import assemble
    from tensor_computer.isa.disassembler import disassemble
    from tensor_computer.isa.files import load_program

    loaded = load_program(path)
    listing = disassemble(loaded)
    if path.suffix == ".asm":
        again = assemble(listing)
        assert (again.code, again.data) == (loaded.code, loaded.data)


def typed_program(path):
    from tensor_computer.isa.files import load_program
    from tensor_computer.language.printing.c import to_c
    from tensor_computer.language.printing.python import to_python
    from tensor_computer.language.stored import function_of

    if function := function_of(load_program(path)):
        to_python(function), to_c(function)


def c_source(path):
    from cc.api import compile_program

    compile_program(path)


def examples(path):
    from tensor_computer.tasks.readers.examples import Layout
    from tensor_computer.tasks.readers.files import read_examples

    found = read_examples(path, Layout())
    assert all(len(row.arguments) == len(found.schema.arguments) for row in found.rows)
    found.completed({})


def packets(path):
    from tensor_computer.tasks.packets.dump import Dump

    assert all(set(packet) <= {"0", "1"} for reading in Dump.from_file(path).readings() for packet in reading.lines)


def sequence(path):
    from tensor_computer.tasks.sequence import SequenceTask

    SequenceTask.from_file(path)


def suite(path):
    from extraction.experiments.mips import read_suite

    if path.stat().st_size < 1 << 20:  # so that damage reaches the JSON. A huge file is left as it is.
        path.write_bytes(gzip.compress(path.read_bytes()))
    read_suite(path)


def obfuscated(path):
    from tensor_computer.simplify.source import read_file

    read_file(path)


def pseudocode(path):
    from tensor_computer.statements.loading import load_routines

    load_routines(path)


def shared_library(path):
    from tensor_computer.learn.library import SharedLibrary

    SharedLibrary(path)


def odds(path):
    from tensor_computer.language.types import INT
    from tensor_computer.learn.odds.model import load_model

    load_model(path).odds([(INT, [1, 2])], (INT, [1, 4]), None)


def sn_file(path):
    from umrnn.files import sn

    with path.open("rb") as file:
        version = "sn_v2" if b"L1." in file.read(4096) else "sn_v1"
    for name in {sn.EVENTS, sn.PATTERNS} - {path.name}:
        path.with_name(name).write_bytes((TESTS / "umrnn" / version / name).read_bytes())
    sn.read(path.parent)


def checkpoint(path):
    from train_harness import checkpoints

    checkpoints.load(path)


def model(path):
    from umrnn.files import models

    models.load(path).model.pattern_counts()


def reduced_model(path):
    from umrnn.spaces import files

    files.load(path)


def disk_image(path):
    from tensor_computer.discrete.devices.images import FileImage
    from tensor_computer.isa.devices import SECTOR_BYTES

    with closing(FileImage(path, 1)) as image:
        assert len(image.read(image.sectors - 1)) == SECTOR_BYTES


def text(path):
    from umrnn.files.text import file
    from umrnn.vocabulary import Vocabulary

    vocabulary = Vocabulary.of("abc é€\n")
    assert vocabulary.decode(file(path).tokens(vocabulary)) == path.read_bytes()


def space_labels(path):
    from extraction.language.proposal import _numbered, read_labels

    labels = read_labels(path)
    assert all(labels)
    for positions in range(max(1, len(labels) - 1), len(labels) + 1):
        assert len(_numbered(labels, positions)[0]) == positions


def vocabulary(path):
    from umrnn.vocabulary import read_vocabulary

    assert len(read_vocabulary(path, 3).labels) == 3


def sequences(path):
    from umrnn.files.sequences import load
    from umrnn.stacked import StackedRNN

    data = load(path)
    inputs, outputs = data.vocabularies(None)
    if len(inputs) + len(outputs) < 1000:
        data.readings(StackedRNN("gru", [1], inputs, outputs), is_trained=False)


def settings(path):
    from train_harness.record import Record
    from train_harness.trust import check_replayed

    record = Record.read(path.parent)
    check_replayed(path.parent, record.overrides, lambda key: key == "task")
    record.settings_here()


def kept_names(path):
    from train_harness.outputs import RunFolder

    RunFolder(path.parent, resume=path.parent)


def policy(path):
    from tensor_computer.agents.control.policy import read_description

    read_description(path)


def gui_agent(path):
    from tensor_computer.agents.gui.agent import load_agent

    path.with_name("program.asm").write_text("HALT\n")
    load_agent(path.parent)


def demonstration(path):
    from tensor_computer.agents.gui.demonstrations import load_demonstration

    load_demonstration(path)


def picture(path):
    from tensor_computer.agents.networks.pictures import ImageFormat, read_picture

    for wanted in ImageFormat((3, 8, 8), digits=False), ImageFormat((1, 28, 28), digits=True):
        assert read_picture(path, wanted).shape == wanted.shape


def labelled_images(path):
    from tensor_computer.agents.networks import mnist

    for name in IDX.keys() - {path.stem}:
        path.with_name(name).write_bytes(IDX[name])
    images = mnist.read("train", path.parent)
    assert len(images.pixels) == len(images.labels)


def drawing(kind, mode):
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(shapes.drawn(1, 0)[0][0]).convert(mode).save(file, kind, exif=exif)
    return file.getvalue()


def contents(pattern):
    return [path.read_bytes() for path in sorted(ROOT.glob(pattern))]


TABLES = [
    b"a,b,sum\n1,2,3\n-4,0x10,12\n5,6,\n",
    b'Scores\r\n\r\npacket;check\r\n"0a 1b";2f\r\nff 01 02;02\r\n',
    b"b0\tb1\tb2\tb3\tb4\tok\n1\t2\t3\t4\t5\ttrue\n3.0\t1e1\t0\t0\t\tno\n",
    b'values,sorted\n"[3, 1, 2]","[1, 2, 3]"\n[],[]\n',
    "day;tier;price;rate;paid;fee\n13/05/2025;Gold;1.234,50 €;10%;ja;(3,5)\n4 Mar 25;gold;;n/a;nein;-\n".encode(),
]
SETTINGS = b'{"version": 1, "overrides": ["task=gym"], "settings": {"data": {"path": "a.csv"}}, "directory": "/"}'
RECORDS = [b'{"args": ["2025-03-04", 4.95, [["a"], []]], "results": [true, ""]}\n', b'{"kg": 4, "fee": 4.35}\n']
RECORDS += [b'{"args": [[3, 1, 2], 5], "result": 1, "after": [[1, 2, 3]]}\n{"args": [[], -1], "result": 0}\n']
ROUTINES = b"""
def total(values, n):
    t = 0
    for x in values:
        if 0 < x <= n or not t:
            t += max(x, 2) >>> 1
    return t if t else values[-1]

def swap(v, i, j):
    v[i], v[j] = v[j], v[i]

def turn(v):
    for i in range(len(v) // 2):
        swap(v, i, 0)
    while v[0] % 2:
        v[0] = ~v[0] ** 2
"""
READING_AGENT = b"""{"format": "tensor-computer GUI agent", "version": 1, "task": "email-file", "sees": "both",
"model": "a/model", "examples": {"Send a.txt to Bo.": {"file": "a.txt", "to": "Bo"}}}"""
MODES = {"PNG": "RGBA", "JPEG": "RGB", "BMP": "P", "GIF": "P", "TIFF": "F", "WEBP": "RGB", "PPM": "L"}
IDX = shapes.files(train=2, test=2)
IMAGES, LABELS = "train-images-idx3-ubyte", "train-labels-idx1-ubyte"
READERS = {
    "assembly": Reader(program, "program.asm", contents("examples/*.asm")),
    "program": Reader(program, "program.bin", contents("tests/isa/program_v*.bin")),
    "typed_program": Reader(typed_program, "program.asm", contents("tests/language/shipping_v*.asm")),
    "c": Reader(c_source, "main.c", [b"#define N 3\nint v[N] = {1};\nint main(void) { return v[0] ? 'a' : N; }\n"]),
    "table": Reader(examples, "table.csv", TABLES),
    "records": Reader(examples, "records.jsonl", RECORDS),
    "workbook": Reader(examples, "table.xlsx", [workbook({"Fees": [["kg", "tier", "fee"], [4, "Gold", 4.35]]})]),
    "packets": Reader(packets, "dump.txt", [*contents("tests/packets/dumps/*.txt"), b"{12}abc\nRX: 0x1, 2f # a\n"]),
    "sequence": Reader(sequence, "terms.txt", [b"a\n1\n-2\n0x1f\n", b"0 1\n1 1\n2 2\n"]),
    "suite": Reader(
        suite, "suite.jsonl.gz", [b'{"name":"a","train":%b,"test":%b}' % ((b'[{"args":[[1]],"result":[2]}]',) * 2)]
    ),
    "obfuscated": Reader(obfuscated, "hidden.c", contents("tests/simplify/mba.c")),
    "pseudocode": Reader(pseudocode, "routines.txt", [ROUTINES]),
    "library": Reader(shared_library, "library.txt", contents("tests/learn/library_v*.txt")),
    "odds": Reader(odds, "odds.safetensors", contents("tests/odds/odds_v*.safetensors")),
    "events": Reader(sn_file, "events.sn", contents("tests/umrnn/sn_v*/events.sn")),
    "patterns": Reader(sn_file, "patterns.sn", contents("tests/umrnn/sn_v*/patterns.sn")),
    "checkpoint": Reader(checkpoint, "checkpoint.pt", contents("tests/harness/checkpoint_v*.pt")),
    "model": Reader(model, "model.pt", contents("tests/umrnn/model_v*.pt")),
    "space_labels": Reader(space_labels, "labels.txt", [b"noun\r\nverb\r\nnoun\r\n", b"0\n1.0e+01\n-2\n\n"]),
    "reduced": Reader(reduced_model, "reduced.pt", contents("tests/umrnn/reduced_v*.pt")),
    "disk": Reader(disk_image, "disk.img", [*map(gzip.decompress, contents("tests/discrete/disk_v*.img.gz"))]),
    "text": Reader(text, "text.txt", ["a café\n".replace("f", "€").encode()]),
    "sequences": Reader(
        sequences,
        "sequences.txt",
        [
            b'{"inputs": [[0, 1], [1, 1]], "targets": [null, 2]}\n{"inputs": [[1, 0]], "targets": 0}\n',
            b'{"inputs": [0.5, -1, 2e1]}\n',
            b'{"inputs": "ab", "targets": "yes"}\n',
            b"one line\r\nand another\n",
        ],
    ),
    "vocabulary": Reader(
        vocabulary, "chars.txt", [b'["a", "\\n", 98]', b'{"a": 1, "b": 0, "c": 2}', b"a\r\nb\r\n<unk>\r\n"]
    ),
    "policy": Reader(policy, "policy.json", contents("tests/agents/policy_v*/policy.json")),
    "agent": Reader(gui_agent, "agent.json", [*contents("tests/gui/agent-v*/agent.json"), READING_AGENT]),
    "demonstration": Reader(demonstration, "shown.json", contents("tests/gui/demonstration-v*/*.json")),
    "picture": Reader(picture, "picture.png", [*map(drawing, MODES, MODES.values())]),
    "images": Reader(labelled_images, IMAGES, [IDX[IMAGES]]),
    "labels": Reader(labelled_images, f"{LABELS}.gz", [gzip.compress(IDX[LABELS], mtime=0)]),
    "settings": Reader(settings, "settings.json", [SETTINGS]),
    "kept_names": Reader(kept_names, ".kept.json", [b'{"version": 1, "names": ["model.pt", "plots"]}']),
}
