import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from tensor_computer.isa import files
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.disassembler import disassemble
from tensor_computer.isa.files import decode, encode, load_program, save_program
from train_harness.errors import UserError

VERSION_1 = Path(__file__).with_name("program_v1.bin")
SOURCE = '.array "values"\n.result "sum"\n.stack 8192\n.scratch 8\ntop: RAM_LOAD R0, #x\nHALT\n.data\nx: .word -7'
PROGRAM = replace(assemble(SOURCE), tensors={"kernel": np.arange(6, dtype=np.float32).reshape(2, 3).T})


def test_version_1_still_opens_and_is_what_is_written(tmp_path):
    program = load_program(VERSION_1)
    assert program == PROGRAM
    assert program.tensors["kernel"].tolist() == [[0, 3], [1, 4], [2, 5]]
    assert '; the tensor "kernel", of shape (3, 2)' in disassemble(program)
    save_program(program, tmp_path / "named like text.asm")
    assert load_program(tmp_path / "named like text.asm") == PROGRAM


def altered(code=None, **fields):
    parts = safetensors.numpy.load(encode(PROGRAM))
    header = json.dumps(json.loads(parts["header"].tobytes()) | fields).encode()
    parts |= {"header": np.frombuffer(header, np.uint8)} | ({} if code is None else {"code": np.int32([code])})
    return safetensors.numpy.save(parts)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (altered(version=2), "version 2 is newer"),
        (altered(format="another"), "not a program file"),
        (altered(stack=2**40), "RAM ends"),
        (altered(labels=[1]), "damaged"),
        (altered(code=[99, 0, 0, 0, 0]), "damaged"),
        (altered(code=[0, 16, 0, 0, 0]), "not valid"),
        (altered(code=[0, 0, 18, 0, 0]), "not valid"),
        (safetensors.numpy.save({"weight": np.zeros(3)}), "not a program file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_by_name(contents, message):
    with pytest.raises(UserError, match=f"^bad.bin: .*{message}"):
        decode(contents, "bad.bin")


def test_every_truncation_is_refused():
    whole = encode(PROGRAM)
    for length in range(len(whole)):
        with pytest.raises(UserError):
            decode(whole[:length])


def test_text_may_come_from_windows(tmp_path):
    (tmp_path / "a.asm").write_bytes(SOURCE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_program(tmp_path / "a.asm") == PROGRAM
    (tmp_path / "a.asm").write_bytes(SOURCE.encode("utf-16"))
    with pytest.raises(UserError, match="UTF-8"):
        load_program(tmp_path / "a.asm")


def test_an_empty_file_is_no_program(tmp_path):
    (tmp_path / "a.asm").write_text("\n")
    with pytest.raises(UserError, match="is empty"):
        load_program(tmp_path / "a.asm")


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 100)
    with pytest.raises(UserError, match="limit of 100 bytes"):
        load_program(VERSION_1)


def test_assembly_takes_its_tensors_from_a_file_beside_it(tmp_path):
    safetensors.numpy.save_file({"w": np.arange(3, dtype=np.float32)}, tmp_path / "w.safetensors")
    (tmp_path / "a.asm").write_text('.tensors "w.safetensors"\n.workspace 70000\nHALT')
    save_program(load_program(tmp_path / "a.asm"), tmp_path / "a.bin")
    program = load_program(tmp_path / "a.bin")
    assert (program.tensors["w"].tolist(), program.workspace) == ([0, 1, 2], 70000)
    for name, message in [("../w.safetensors", "no folder"), ("a.asm", "not a safetensors"), ("b", "cannot be read")]:
        (tmp_path / "a.asm").write_text(f'.tensors "{name}"')
        with pytest.raises(UserError, match=message):
            load_program(tmp_path / "a.asm")
