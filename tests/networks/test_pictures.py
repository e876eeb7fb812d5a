"""A digit gives the same pixels however it was saved."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from torch import nn

from tensor_computer.__main__ import main
from tensor_computer.agents.networks import pictures
from tensor_computer.agents.networks.export import export
from tensor_computer.agents.networks.pictures import ImageFormat, read_picture
from tensor_computer.isa.files import save_program
from train_harness.errors import UserError

DIGITS = ImageFormat((1, 28, 28), digits=True)


def seven(size=(120, 120), at=(30, 20)):
    picture = Image.new("L", size)
    ImageDraw.Draw(picture).line((np.array([(0, 0), (50, 0), (15, 70)]) + at).ravel().tolist(), 255, 10)
    return picture


def ink(colour):
    picture = Image.new("RGBA", (120, 120), colour)
    picture.putalpha(seven())
    return picture


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return ImageOps.invert(seven()).rotate(90), {"exif": exif, "quality": 95}


SAVED = {
    "paper.png": (ImageOps.invert(seven()), {}),
    "pencil.bmp": (ImageOps.colorize(seven(), "#d8d0c0", "#405090"), {}),
    "corner.gif": (seven((400, 300), (310, 200)), {}),
    "large.png": (seven().resize((1200, 1200)), {}),
    "black_ink.png": (ink("black"), {}),
    "white_ink.png": (ink("white"), {}),
    "sixteen_bits.png": (Image.fromarray(np.asarray(seven(), np.uint16) * 200 + 9000), {}),
    "turned.jpg": turned(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_digit_is_framed_as_mnists_are(tmp_path, name):
    SAVED[name][0].save(tmp_path / name, **SAVED[name][1])
    seven().save(tmp_path / "clean.png")
    (found,), (clean,) = (read_picture(tmp_path / file, DIGITS).astype(int) for file in (name, "clean.png"))
    assert abs(found - clean).mean() < 3
    assert found.any(1).sum() == 20
    assert [np.average(np.arange(28), weights=found.sum(axis)) for axis in (0, 1)] == pytest.approx([14, 14], abs=0.51)


def test_a_stored_program_reads_a_drawn_digit(tmp_path, capsys):
    """The program is what `+experiment=mnist_hybrid_small` saved, in version 1 of the format."""
    program = str(Path(__file__).with_name("hybrid_v1.bin"))
    ImageOps.invert(seven()).save(tmp_path / "seven.jpg")
    assert main(["run", program, "--image", str(tmp_path / "seven.jpg")]) == 0
    assert capsys.readouterr().out.startswith("result: 7\nsteps: ")
    assert main(["disasm", program]) == 0
    assert capsys.readouterr().out.startswith("; def classify(pixels):")


def test_other_pictures_are_only_resized(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(4, 6, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    assert (read_picture(tmp_path / "a.png", ImageFormat((3, 4, 6), False)) == pixels.transpose(2, 0, 1)).all()
    assert read_picture(tmp_path / "a.png", ImageFormat((1, 2, 3), False)).shape == (1, 2, 3)


def test_bad_pictures_are_named(tmp_path, monkeypatch):
    seven().save(tmp_path / "seven.png")
    Image.new("L", (50, 50), 200).save(tmp_path / "blank.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "seven.png").read_bytes()[:99])
    Image.new("F", (9, 9), np.nan).save(tmp_path / "nan.tif")
    seven().save(tmp_path / "tag.tif")
    offsets = b"\x11\x01\x04\x00"  # the tag of the pixels' place, and its type, which becomes a fraction
    (tmp_path / "tag.tif").write_bytes((tmp_path / "tag.tif").read_bytes().replace(offsets, b"\x11\x01\x05\x00"))
    causes = {"blank.png": "looks blank", "cut.png": "damaged", "none.png": "cannot be read"}
    for name, message in (causes | {"nan.tif": "not a number", "tag.tif": "damaged"}).items():
        with pytest.raises(UserError, match=message):
            read_picture(tmp_path / name, DIGITS)
    monkeypatch.setattr(pictures, "MAX_PIXELS", 1000)
    with pytest.raises(UserError, match="limit of 1,000 pixels"):
        read_picture(tmp_path / "seven.png", DIGITS)


def test_a_program_without_its_weights_or_a_format_reads_no_picture(tmp_path, capsys):
    seven().save(tmp_path / "seven.png")
    program = export(nn.Flatten(), (1, 2, 2))
    for changes, message in [({"tensors": {}}, "has no weights"), ({"symbols": {}}, "takes no image")]:
        save_program(replace(program, **changes), tmp_path / "a.bin")
        assert main(["run", str(tmp_path / "a.bin"), "--image", str(tmp_path / "seven.png")]) == 2
        assert message in capsys.readouterr().err
