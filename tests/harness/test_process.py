import os
import subprocess
import sys

import pytest

from train_harness.quota import cpu_quota, memory_limit

SAYING = """
import sys
from train_harness.process import prepare_process
from train_harness.progress import Progress
from train_harness.status import exit_status

prepare_process()
sys.exit(exit_status(lambda: Progress().say("温度 \\udcff") or 3))
"""


@pytest.mark.parametrize("redirection", ["", ">&-", ">&- 2>&- <&-", ">/dev/full", "| true"])
def test_work_goes_on_whatever_becomes_of_standard_output(repository, redirection):
    line = ["bash", "-c", f'set -o pipefail; "$0" -c "$1" {redirection}', sys.executable, SAYING]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(line, cwd=repository, env=environment, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (3, "")
    assert done.stdout == ("" if redirection else "\\u6e29\\u5ea6 \\udcff\n")


@pytest.mark.parametrize(
    ("membership", "files", "quota"),
    [
        ("0::/a/b", {"a/cpu.max": "150000 100000\n", "a/b/cpu.max": "max 100000\n"}, 1.5),
        ("0::/", {"cpu.max": "max 100000\n"}, None),
        ("3:cpu,cpuacct:/hidden", {"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 0.5),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
    ],
)
def test_the_quota_of_a_control_group(tmp_path, membership, files, quota):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cpu_quota(tmp_path, tmp_path / "membership") == quota


@pytest.mark.parametrize(
    ("membership", "name"), [("0::/job", "job/memory.max"), ("4:memory:/job", "memory/job/memory.limit_in_bytes")]
)
def test_a_containers_memory_limit_is_read(tmp_path, membership, name):
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_text("123456\n")
    (tmp_path / "membership").write_text(membership)
    assert memory_limit(tmp_path, tmp_path / "membership") == 123456
