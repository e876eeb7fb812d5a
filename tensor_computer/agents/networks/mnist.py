"""MNIST, the handwritten digits of LeCun, Cortes and Burges, and other labelled images in its IDX format.

data = load("folder")  # or load(), which downloads it once
data.train.pixels, data.validation.labels, data.test
"""

import gzip
import io
import struct
import zlib
from math import prod
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from train_harness.downloads import Contents, fetch
from train_harness.errors import UserError
from train_harness.storage import read_bytes

URL = "https://ossci-datasets.s3.amazonaws.com/mnist/"
MAX_FILE_BYTES = 2**30  # unpacked
UNSIGNED_BYTES = b"\0\0\x08"  # how an IDX file starts; then come its number of dimensions, and their sizes
FILES = {
    "train-images-idx3-ubyte": Contents(
        47_040_016, "sha256", "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db"
    ),
    "train-labels-idx1-ubyte": Contents(
        60_008, "sha256", "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5"
    ),
    "t10k-images-idx3-ubyte": Contents(
        7_840_016, "sha256", "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7"
    ),
    "t10k-labels-idx1-ubyte": Contents(
        10_008, "sha256", "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2"
    ),
}


class Images(NamedTuple):
    """Labelled images, light on dark."""

    pixels: NDArray[np.uint8]  # (images, 1, height, width)
    labels: NDArray[np.int64]  # (images,)
    source: str  # "MNIST" only where the hashes say so

    def part(self, which: slice | NDArray[np.int64]) -> "Images":
        """Some of the images."""
        return Images(self.pixels[which], self.labels[which], self.source)


class Dataset(NamedTuple):
    """Images to learn from, images that make choices, and images that only give the final score."""

    train: Images
    validation: Images
    test: Images

    @property
    def shape(self) -> tuple[int, ...]:
        """One image's channels, height and width."""
        return self.train.pixels.shape[1:]

    @property
    def is_mnist(self) -> bool:
        """Whether the training images are MNIST's own."""
        return self.train.source == "MNIST"

    @property
    def classes(self) -> int:
        """How many labels there are."""
        return int(max(self.train.labels.max(), self.validation.labels.max())) + 1


def load(path: str | Path | None = None, validation: int = 5000, url: str = URL) -> Dataset:
    """Both parts. A fixed draw of `validation` images is set aside from the training part."""
    known, test = read("train", path, url), read("t10k", path, url)
    if not (isinstance(validation, int) and 0 < validation < len(known.labels)):
        raise UserError(f"data.validation={validation}: choose from 1 to {len(known.labels) - 1:,} images.")
    if known.pixels.shape[1:] != test.pixels.shape[1:]:
        raise UserError(f"{path}: the training images and the test images differ in size.")
    if known.labels.min() == known.labels.max():
        raise UserError(f"{path}: every training image has the same label, so there is nothing to learn.")
    order = np.random.default_rng(0).permutation(len(known.labels))
    return Dataset(known.part(order[validation:]), known.part(order[:validation]), test)


def read(part: Literal["train", "t10k"], path: str | Path | None = None, url: str = URL) -> Images:
    """One part, from the folder at `path`, whose files may be gzipped, or else downloaded once."""
    arrays, genuine = [], True
    for name, dimensions in (f"{part}-images-idx3-ubyte", 3), (f"{part}-labels-idx1-ubyte", 1):
        advice = f"Get {name}.gz and MNIST's other files another way, and name their folder with data.path=FOLDER."
        file = fetch(name, FILES[name], f"{url}{name}.gz", _gunzipped, advice) if path is None else _find(path, name)
        contents = _unpacked(file)
        arrays.append(_array(contents, dimensions, file))
        genuine &= FILES[name].matches(contents)
    pixels, labels = arrays
    if len(pixels) != len(labels):
        raise UserError(f"{path}: {part} has {len(pixels):,} images and {len(labels):,} labels.")
    return Images(pixels[:, None].copy(), labels.astype(np.int64), "MNIST" if genuine else f"{path} (not MNIST)")


def _find(folder: str | Path, name: str) -> Path:
    for spelling in name, f"{name}.gz", name.replace("-idx", ".idx"):  # some unzippers restore the last
        if (file := Path(folder, spelling)).is_file():
            return file
    raise UserError(f"data.path={folder}: is not a folder that holds {name} or {name}.gz.")


def _gunzipped(stream: BinaryIO, length: int) -> list[bytes]:
    return [gzip.GzipFile(fileobj=stream).read(length)]


def _unpacked(file: Path) -> bytes:
    contents = read_bytes(file, MAX_FILE_BYTES)
    if file.suffix == ".gz":
        try:
            (contents,) = _gunzipped(io.BytesIO(contents), MAX_FILE_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise UserError(f"{file}: cannot be unpacked: {error}.") from None
        if len(contents) > MAX_FILE_BYTES:
            raise UserError(f"{file}: unpacks to more than the limit of {MAX_FILE_BYTES:,} bytes.")
    return contents


def _array(contents: bytes, dimensions: int, file: Path) -> NDArray[np.uint8]:
    header = struct.Struct(f">4x{dimensions}I")
    if not contents.startswith(UNSIGNED_BYTES + bytes([dimensions])) or len(contents) < header.size:
        raise UserError(f"{file}: not an IDX file of {'images' if dimensions > 1 else 'labels'} in bytes.")
    shape, found = header.unpack_from(contents), len(contents) - header.size
    if not 0 < found == prod(shape):
        raise UserError(f"{file}: is empty or damaged: it has {found:,} values for a shape of {shape}.")
    return np.frombuffer(contents, np.uint8, offset=header.size).reshape(shape)
