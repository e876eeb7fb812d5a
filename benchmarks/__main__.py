"""Run the quick benchmarks, those that set `QUICK = True`, each in a process of its own: `python -m benchmarks`."""

import re
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent


def main() -> int:
    """Run them all, and fail if any did."""
    failed = []
    for path in sorted(FOLDER.glob("*.py")):
        if re.search(r"^QUICK = True\b", path.read_text(encoding="utf-8"), re.MULTILINE):
            module = f"benchmarks.{path.stem}"
            print(f"\n## python -m {module}", flush=True)
            if subprocess.run([sys.executable, "-m", module], cwd=FOLDER.parent, check=False).returncode:
                failed.append(module)
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
