"""From a file to a stored program, and from that to new packets, C and the next terms."""

import json
import math
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

from tensor_computer.__main__ import main
from tensor_computer.learn.api import learn
from tensor_computer.learn.checks.job import learn_packets
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.sequence import learn_sequence
from tensor_computer.tasks.examples import ExamplesTask
from tensor_computer.tasks.packets.task import PacketsTask
from tensor_computer.tasks.sequence import SequenceTask
from train_harness.run import Run
from train_harness.status import Status

DUMPS = Path(__file__).with_name("dumps")


def learned(path, folder, **settings):
    status = learn_packets(Run(folder, quiet=True), PacketsTask.from_file(path, **settings))
    return status, json.loads((folder / "result.json").read_bytes())


def checked(program, text, folder, capsys, *options):
    (folder / "new.txt").write_text(text)
    main(["run", str(program), "--examples", str(folder / "new.txt"), "--json", *options])
    return json.loads(capsys.readouterr().out)


def test_a_program_checks_and_completes_new_packets(tmp_path, capsys):
    status, result = learned(DUMPS / "modbus.csv", tmp_path)
    assert (status, result["check"]["parameters"]["name"]) == (Status.SUCCEEDED, "CRC-16/MODBUS")
    assert result["held_out"] == {"cases": 6, "passed": 6}
    assert runpy.run_path(str(tmp_path / "program.py"))[result["function"]](list(b"123456789")) == 0x4B37
    text = "01:03:00:00:00:01:84:0A\n01 03 00 00 00 01 84 0B\n01\n01 03 00 00 00 02 ?? ??\n"
    report = checked(tmp_path / "program.asm", text, tmp_path, capsys)
    assert (report["passed"], report["failed"], report["filled"][0]["packet"]) == (1, 2, "010300000002c40b")
    assert {each["source"][-6:] for each in report["failures"]} == {"line 2", "line 3"}


def test_a_stored_program_of_version_1_completes_packets(tmp_path, capsys):
    report = checked(Path(__file__).with_name("packets_v1.asm"), "db4800\n", tmp_path, capsys, "--complete")
    assert report["filled"][0]["packet"] == "db4800c5"


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_the_exported_c_computes_the_check(tmp_path):
    assert main(["export", str(Path(__file__).with_name("packets_v1.asm")), "-o", str(tmp_path / "check.c")]) == 0
    caller = "int main(void) { uint8_t message[] = {0xdb, 0x48, 0}; return tc_check(message, 3); }"
    (tmp_path / "decoder.c").write_text(f'#define TC_NO_MAIN\n#include "check.c"\n{caller}\n')
    subprocess.run(["gcc", "-o", tmp_path / "decoder", tmp_path / "decoder.c"], check=True)
    assert subprocess.run([tmp_path / "decoder"], check=False).returncode == 0xC5


def test_rivals_bad_lines_and_failure_have_their_verdicts(tmp_path):
    status, result = learned(DUMPS / "remote_bits.txt", tmp_path / "rivals")
    assert (status, result["verdict"]) == (Status.INCONCLUSIVE, "undetermined")
    assert "modulo 15" in result["alternatives"][0]["description"]
    (path := tmp_path / "dump.txt").write_text((DUMPS / "bus_mixed.csv").read_text().rstrip() + "\n80,6F,00,00\n8\n")
    status, result = learned(path, tmp_path / "bad")
    assert (status, result["verdict"], result["outliers"]) == (Status.INCONCLUSIVE, "outliers", [33, 34])
    status, result = learned(DUMPS / "thermostat.txt", tmp_path / "none", family="sum", width=8)
    assert (status, result["solved"], (tmp_path / "none" / "program.py").exists()) == (Status.FAILED, False, True)


@pytest.mark.parametrize(
    ("file", "argument", "result"),
    [("nmea.csv", "GPGGA", 0x56), ("xorshift.csv", 1, 270369), ("one_length.csv", [0xBE, 0xEF], 0x92)],
)
def test_the_same_families_are_found_from_a_table(file, argument, result):
    found = learn(ExamplesTask.from_file(DUMPS / file), seconds=60)
    assert (found.failures, found(argument)) == ([], result)


def test_a_crc_in_a_table_is_named_and_what_is_open_is_said():
    text = str(learn(ExamplesTask.from_file(DUMPS / "one_length.csv"), seconds=60))
    assert "CRC-8/NRSC-5" in text
    assert "cannot tell the initial value from the final XOR" in text


def generated(count):
    return [pow(48271, n, 2**31 - 1) * 7 % (2**31 - 1) for n in range(count)]


@pytest.mark.parametrize("terms", [generated(24), [math.comb(2 * n, n) for n in range(50)]], ids=["LCG", "wide"])
def test_a_sequence_gives_its_next_ten_terms(terms, tmp_path):
    status = learn_sequence(Run(tmp_path, quiet=True, seconds=60), SequenceTask(terms[:-10]), Learner(gradients=None))
    assert (status, json.loads((tmp_path / "result.json").read_bytes())["next"]) == (Status.SUCCEEDED, terms[-10:])
