"""The text of `--help`, read straight from the config files so that it comes at once."""

from pathlib import Path

SETTINGS = """\
Settings of every run:
  seed=0  device=auto|cpu|cuda  budget.seconds=60  hydra.run.dir=DIR  resume=DIR

--cfg job prints all settings instead of running; -m seed=0,1,2 runs each in turn; --hydra-help lists other flags."""


def usage(conf: Path, command: str, program: str) -> str:
    """What a command does, its experiments one to a line, and its config groups."""
    experiments = sorted(conf.glob("experiment/*.yaml")) if command == "train" else []
    width = max((len(path.stem) for path in experiments), default=0)
    lines = [f"usage: {program} [name=value ...]", "", _description(conf / f"{command}.yaml"), ""]
    if experiments:
        lines += ["Experiments (+experiment=NAME):"]
        lines += [*(f"  {path.stem:{width}}  {_description(path)}" for path in experiments), ""]
    lines += ["Choices (GROUP=NAME):"]
    for group in sorted({path.parent for path in conf.glob("*/**/*.yaml")} - {conf / "experiment"}):
        names = ", ".join(sorted(path.stem for path in group.glob("*.yaml")))
        lines += [f"  {group.relative_to(conf).as_posix()}: {names}"]
    return "\n".join([*lines, "", SETTINGS])


def _description(path: Path) -> str:
    comments = (line.lstrip("# ") for line in path.read_text(encoding="utf-8").splitlines() if line.startswith("#"))
    return next((comment for comment in comments if comment and not comment.startswith("@package")), "")
