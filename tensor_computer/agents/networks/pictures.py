"""A user's picture as the pixels that a program takes.

PNG, JPEG, BMP, GIF, TIFF, WebP and PPM are read. For a program that was trained on MNIST, the picture is made light on
dark and, unless it is 28 x 28 already, cropped, scaled and centred as MNIST's digits were. For any other it is only
resized.
"""

import io
import struct
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from tensor_computer.isa.program import Program
from train_harness.errors import UserError
from train_harness.storage import read_bytes

FORMAT_SYMBOL = "image_format"  # in a program's data: whether it takes digits, the number of dimensions, their sizes
MAX_FILE_BYTES, MAX_PIXELS = 2**27, 2**26
FILE_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
DIGIT_SHARE = 20 / 28  # of the frame, that MNIST's digits fill
WORKING_SIZE = 512
FAINTEST_INK = 16  # in levels of grey from the paper
SMUDGE = 0.3  # what is fainter than this share of the ink counts as paper


class ImageFormat(NamedTuple):
    """What a program says about the images that it takes."""

    shape: tuple[int, ...]
    digits: bool

    @classmethod
    def of(cls, program: Program) -> "ImageFormat":
        """Read from the program's data."""
        try:
            start = program.symbols[FORMAT_SYMBOL] - program.layout().data.start
            digits, dimensions = struct.unpack_from("<2I", program.data, start)
            shape = struct.unpack_from(f"<{dimensions}I", program.data, start + 8)
        except (KeyError, struct.error):
            raise UserError(
                "This program takes no image. Those that do are exported from or learned with networks."
            ) from None
        if not program.tensors:
            raise UserError("This copy of the program has no weights. Use the .bin or the .asm file that was saved.")
        return cls(shape, bool(digits))


def read_picture(path: str | Path, wanted: ImageFormat) -> NDArray[np.uint8]:
    """A picture in the wanted shape. A digit is made light on dark and, unless it has the size, cropped and centred."""
    shape = (1, *wanted.shape) if len(wanted.shape) == 2 else wanted.shape
    if len(shape) != 3 or shape[0] not in (1, 3) or not 0 < np.prod(shape) <= MAX_PIXELS:
        raise UserError(f"The program takes a shape of {wanted.shape}, which is no grey or RGB picture. Use --args.")
    size, picture = (shape[2], shape[1]), _opened(path, wanted.digits)
    if wanted.digits:
        picture = _framed(picture.convert("L"), size, path)
    picture = picture.convert("L" if shape[0] == 1 else "RGB").resize(size, Image.Resampling.BILINEAR)
    return np.atleast_3d(np.asarray(picture)).transpose(2, 0, 1).reshape(wanted.shape)


def _opened(path: str | Path, is_ink: bool) -> Image.Image:
    """Upright, in 8-bit RGB. What is transparent becomes white, or black behind light ink."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of a size that is checked here, and of flawed metadata
            file = Image.open(io.BytesIO(read_bytes(path, MAX_FILE_BYTES)), formats=FILE_FORMATS)
            if file.width * file.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            picture = ImageOps.exif_transpose(file)
        if picture.mode[0] in "IF":  # Pillow would clip these at 255
            levels = np.asarray(picture, np.float32)
            if not np.isfinite(levels).all():
                raise UserError(f"{path}: has pixels that are infinite or not a number.")
            top = next((top for top in (1, 255) if levels.max() <= top), 65535)
            picture = Image.fromarray((levels.clip(0, top) * (255 / top)).round().astype(np.uint8))
        picture = picture.convert("RGBA")
    except Image.DecompressionBombError:
        raise UserError(f"{path}: has more than the limit of {MAX_PIXELS:,} pixels.") from None
    except (OSError, ValueError, TypeError, SyntaxError):
        raise UserError(f"{path}: is damaged, or not a picture in one of {', '.join(FILE_FORMATS)}.") from None
    drawn = np.asarray(picture.convert("L"))[np.asarray(picture.getchannel("A")) > 127]
    light_ink = is_ink and drawn.size and drawn.min() > 127
    return Image.alpha_composite(Image.new("RGBA", picture.size, "black" if light_ink else "white"), picture)


def _framed(picture: Image.Image, size: tuple[int, int], path: str | Path) -> Image.Image:
    """Light on dark, scaled to fill its share of the frame, with its centre of mass in the middle."""
    picture.thumbnail((WORKING_SIZE, WORKING_SIZE))
    levels = np.asarray(picture, np.float32)
    ink = levels - np.median(np.concatenate([levels[0], levels[-1], levels[:, 0], levels[:, -1]]))
    ink = (ink if ink.max() >= -ink.min() else -ink).clip(0)
    if ink.max() < FAINTEST_INK:
        raise UserError(f"{path}: looks blank, so there is no digit to read.")
    ink *= 255 / ink.max()
    if picture.size == size:
        return Image.fromarray(ink.round().astype(np.uint8))
    digit = Image.fromarray(np.where(ink > 255 * SMUDGE, ink, 0).round().astype(np.uint8))
    digit = digit.crop(digit.getbbox())
    factor = DIGIT_SHARE * min(size[0] / digit.width, size[1] / digit.height)
    digit = digit.resize(
        (max(1, round(factor * digit.width)), max(1, round(factor * digit.height))), Image.Resampling.LANCZOS
    )
    mass = np.asarray(digit, np.float64) + 1e-9
    centre = [np.average(np.arange(len(sums)), weights=sums) for sums in (mass.sum(0), mass.sum(1))]
    frame = Image.new("L", size)
    frame.paste(
        Image.fromarray((mass * 255 / mass.max()).round().astype(np.uint8)),
        (round(size[0] / 2 - centre[0]), round(size[1] / 2 - centre[1])),
    )
    return frame
