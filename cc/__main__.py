"""Compile C for the tensor computer, with a compiler that runs on it."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from cc.linker import DEFAULT_C_STACK
from tensor_computer.commands import attachments
from tensor_computer.commands.options import count, write_program
from tensor_computer.commands.status import exit_status
from tensor_computer.isa.files import encode
from tensor_computer.isa.program import Program
from train_harness.errors import UserError
from train_harness.outputs import write_output
from train_harness.process import prepare_process
from train_harness.storage import read_bytes

STANDARD_STREAM = "-"


def parser() -> argparse.ArgumentParser:
    """The options."""
    name = "python -m cc" if __name__ == "__main__" else "tc-cc"
    usage = "%(prog)s [options] FILE.c... [--run [-- ARGUMENT...]]"
    result = argparse.ArgumentParser(name, usage, __doc__, allow_abbrev=False)
    add = result.add_argument
    add("sources", nargs="+", metavar="FILE.c", help="the program's files; - is standard input")
    add(
        "-o", dest="output", metavar="OUT", help="the file to write (default: FILE.bin; for -S and -E, standard output)"
    )
    mode = result.add_mutually_exclusive_group().add_argument
    mode("-S", dest="assembly", action="store_true", help="write assembly")
    mode("-E", dest="preprocess", action="store_true", help="only preprocess")
    mode("--run", action="store_true", help="run the program, passing on its input, output and exit status")
    mode("--function", metavar="NAME", help="write one function as a program, to verify, export or run with --args")
    add("-I", dest="folders", action="append", default=[], metavar="FOLDER", help="look for headers here")
    add("-D", dest="defines", action="append", default=[], metavar="NAME[=VALUE]", help="define a macro")
    add("-U", dest="undefines", action="append", default=[], metavar="NAME", help="undefine a macro")
    add("--stack", type=count, default=DEFAULT_C_STACK, metavar="BYTES", help="the stack's size (default: %(default)s)")
    add("--max-steps", type=count, metavar="N", help="with --run, fail after N instructions (default: no limit)")
    attachments.configure(result)
    return result


def build(options: argparse.Namespace, arguments: Sequence[str]) -> int:
    """Do what the options ask, and give the exit status."""
    from cc import api

    if arguments and not options.run:
        raise UserError("cc: error: what follows -- is for the program, so it needs --run")
    if options.function is not None and len(options.sources) > 1:
        raise UserError("cc: error: --function takes one file")
    sources = [
        api.Text("<stdin>", read_bytes("/dev/stdin", api.MAX_SOURCE_BYTES)) if name == STANDARD_STREAM else Path(name)
        for name in options.sources
    ]
    settings = api.Options(options.folders, options.defines, options.undefines, options.stack)
    first = Path("a" if options.sources[0] == STANDARD_STREAM else options.sources[0])
    output = options.output or (STANDARD_STREAM if options.assembly or options.preprocess else f"{first.stem}.bin")
    if options.preprocess:
        _write(output, api.preprocess(*sources, options=settings), options)
    elif options.assembly:
        _write(output, api.to_assembly(*sources, options=settings).encode(), options)
    elif options.function is not None:
        _write(output, api.compile_function(sources[0], options.function, settings), options)
    else:
        program = api.compile_program(*sources, options=settings)
        if options.output or not options.run:
            _write(output, program, options)
        if options.run:
            from cc.running import run

            return run(program, [first.stem, *arguments], options)
    return 0


def _write(path: str, contents: bytes | Program, options: argparse.Namespace) -> None:
    if path == STANDARD_STREAM:
        sys.stdout.buffer.write(encode(contents) if isinstance(contents, Program) else contents)
    elif isinstance(contents, Program):
        write_program(path, contents, options.sources, options.force)
    else:
        write_output(path, contents, options.sources, options.force)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and give its exit status."""
    if arguments is None:
        prepare_process()
    words = list(sys.argv[1:] if arguments is None else arguments)
    split = words.index("--") if "--" in words else len(words)
    options = parser().parse_intermixed_args(words[:split])
    return exit_status(lambda: build(options, words[split + 1 :]))


if __name__ == "__main__":
    sys.exit(main())
