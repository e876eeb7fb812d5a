"""A plan as a program for the machine, and as the pseudocode that explains it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from math import prod

import safetensors.numpy

from tensor_computer.agents.networks.pictures import FORMAT_SYMBOL
from tensor_computer.agents.networks.steps import Loop, Plan, Shape, Step, checked, offset_of
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.files import encode
from tensor_computer.isa.gpu import BLOCK_WORDS, RAW, GpuOp, place_tensors
from tensor_computer.isa.memory_map import RAM_START
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import INT_MIN, WORD_BYTES
from train_harness.run import Run

# Floats from 1,024 to 2,048 are evenly spaced. Sums that start midway can be subtracted as raw bits by the processor.
SCORE_ORIGIN, BITS_PER_POINT = 1536, 2**13
ORIGIN_SYMBOL = "origin"
INDENT = "    "
ROW_BYTES = WORD_BYTES * BLOCK_WORDS[GpuOp.ADD]


class Lowered:
    """A plan's `program`, `assembly` and `pseudocode`. The program leaves the scores in scratch, as floats."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self._spans = plan, place_tensors(plan.tensors)
        self._offsets = [offset_of(shift, plan.shape) for shift in plan.glances]
        self._shapes = list(_shapes(plan))
        self.classes = prod(self._shapes[-1][-1])
        self._free = self._weights = sum(tensor.size for tensor in plan.tensors.values())
        margin = max(map(abs, self._offsets), default=0)
        self._addresses = {"image": self._reserve(prod(plan.shape) + 2 * margin) + margin}
        for name in sorted({step.target for step, *_ in self._shapes}):
            sizes = (prod(result) for step, *_, result in self._shapes if step.target == name)
            self._addresses[name] = self._reserve(max(sizes))
        self._code: list[str] = []
        self._data: list[str] = []
        self._lines = [f"def classify(pixels):  # {_by(plan.shape)}"]
        self._depth, self._issued = 1, 0
        self._write_program()
        self.pseudocode = "\n".join(self._lines)

    def assembly(self, weights: str) -> str:
        """The program as text, which takes its tensors from the file of this name."""
        head = ['.array "pixels"', '.result "class"', f'.tensors "{weights}"', ".stack 0"]
        head += [f".scratch {WORD_BYTES * self.classes}", f".workspace {self._free - self._weights}"]
        return "\n".join([*head, "", *self._code, "", ".data", *self._data, ""])

    @cached_property
    def program(self) -> Program:
        """The program, with its weights and its pseudocode."""
        return replace(
            assemble(self.assembly("weights"), read_tensors=lambda _: self.plan.tensors), pseudocode=self.pseudocode
        )

    def write(self, run: Run, name: str = "program") -> None:
        """Save the program as one file, and also as assembly beside its weights, and as pseudocode."""
        run.write(f"{name}.bin", encode(self.program))
        run.write(f"{name}.safetensors", safetensors.numpy.save(dict(self.plan.tensors)))
        run.write(f"{name}.asm", self.assembly(f"{name}.safetensors"))
        run.write(f"{name}.txt", self.pseudocode + "\n")

    def _write_program(self) -> None:
        plan, size = self.plan, prod(self.plan.shape)
        self._data.append(_words(FORMAT_SYMBOL, int(plan.digits), len(plan.shape), *plan.shape))
        self._say(
            f"if len(pixels) != {size}: return -1",
            "RAM_STORE R0, #load+4",
            "MOV R0, #-1",
            f"CMP R1, #{size}",
            "JNE done",
        )
        self._say(f"{'image' if plan.glances else 'x'} = pixels", "GPU_CMD #load")
        self._data.append(_words("load", GpuOp.LOAD, 0, self._addresses["image"], size))
        if plan.glances:
            self._write_glances()
        else:
            self._write_body(plan.body)
            self._write_ranking("x")
        self._code.append("done:")
        self._say(f"return {'argmin' if plan.smallest else 'argmax'}({'scores' if plan.glances else 'x'})", "HALT")

    def _write_glances(self) -> None:
        scores = self._addresses["scores"] = self._reserve(self.classes)
        self._data.append(_words(ORIGIN_SYMBOL, *[SCORE_ORIGIN] * self.classes))
        self._data.append(_words("clear", GpuOp.LOAD, ORIGIN_SYMBOL, scores, self.classes))
        self._data.append(_words("glances", *(self._addresses["image"] + offset for offset in self._offsets)))
        self._say("scores = 0", "GPU_CMD #clear")
        self._say(f"for shift in {list(self.plan.glances)}:", "MOV R4, #0")
        self._code.append("glance:")
        self._depth += 1
        self._say("x = moved(image, shift)", "RAM_LOAD R5, R4, #glances", "RAM_STORE R5, #c0+4")
        self._write_body(self.plan.body)
        self._say("scores += x", "GPU_CMD #tally")
        self._data.append(_words("tally", GpuOp.ADD, scores, scores, "tally_sizes"))
        self._data.append(_words("tally_sizes", self._addresses["x"], self.classes, self.classes))
        self._write_ranking("scores")
        test = f"if best(scores) - second(scores) > {self.plan.lead:.3g}: break"
        self._say(test, "SUB R2, R2, R3", f"CMP R2, #{round(self.plan.lead * BITS_PER_POINT)}", "JGT done")
        self._emit("", f"ADD R4, R4, #{WORD_BYTES}", f"CMP R4, #{WORD_BYTES * len(self._offsets)}", "JLT glance")
        self._depth -= 1

    def _write_body(self, body: Sequence[Step | Loop], passes: int = 1) -> None:
        for statement in body:
            if isinstance(statement, Step):
                self._write_step(passes)
                continue
            label = f"loop{self._issued}"
            self._say(f"for i in range({statement.passes}):", "MOV R5, #0")
            self._code.append(f"{label}:")
            self._depth += 1
            self._write_body(statement.body, statement.passes)
            self._depth -= 1
            self._emit("", f"ADD R5, R5, #{ROW_BYTES}", f"CMP R5, #{ROW_BYTES * statement.passes}", f"JLT {label}")

    def _write_step(self, passes: int) -> None:
        """The next step. In a loop, R5 picks an indexed step's parameter block."""
        (step, shape, operand, result), label = self._shapes[self._issued], f"c{self._issued}"
        source, target = self._addresses[step.source if self._issued else "image"], self._addresses[step.target]
        name = step.operand or ""
        address = self._spans[name].start if name in self._spans else self._addresses.get(name, 0)
        if step.op in BLOCK_WORDS:
            rows = (
                step.sizes(shape, operand, address + row * prod(operand))
                for row in range(passes if step.indexed else 1)
            )
            self._data.append(_words(label, step.head, source, target, f"{label}_sizes"))
            self._data.append(_words(f"{label}_sizes", *(word for row in rows for word in row)))
        else:
            self._data.append(_words(label, step.head, source, target, *step.sizes(shape, operand)))
        note = f"  # {_by(result)}" if result != shape else ""
        self._say(_spelled(step) + note, f"GPU_CMD #{label}, R5" if step.indexed else f"GPU_CMD #{label}")
        self._issued += 1

    def _write_ranking(self, name: str) -> None:
        """Leaves the best class in R0 and its score's bits in R2; with glances, the next best score's are in R3."""
        self._data.append(_words("store", GpuOp.STORE | RAW << 8, self._addresses[name], RAM_START, self.classes))
        second = bool(self.plan.glances)
        self._emit("run the commands, and fetch the scores", "GPU_CMD #store", "GPU_SYNC")
        self._emit("", "MOV R0, #0", "MOV R1, #0", f"MOV R2, #{INT_MIN:#x}")
        if second:
            self._emit("", "MOV R3, R2")
        self._code.append("rank:")
        self._emit("", f"RAM_LOAD R6, R1, #{RAM_START:#x}")
        self._emit("order a float's bits as an integer's", "SRA R7, R6, #31", "SHR R7, R7, #1", "XOR R6, R6, R7")
        if self.plan.smallest:
            self._emit("", "NOT R6, R6")
        self._emit("", "CMP R6, R2", "JLE behind")
        keeping = ("MOV R3, R2", "MOV R2, R6", "JMP ranked") if second else ("MOV R2, R6",)
        self._emit("the best so far", "SHR R0, R1, #2", *keeping)
        self._code.append("behind:")
        if second:
            self._emit("the second best", "CMP R3, R6", "CMOV_N R3, R6")
            self._code.append("ranked:")
        self._emit("", f"ADD R1, R1, #{WORD_BYTES}", f"CMP R1, #{WORD_BYTES * self.classes}", "JLT rank")

    def _reserve(self, words: int) -> int:
        self._free += words
        return self._free - words

    def _say(self, line: str, *instructions: str) -> None:
        self._lines.append(INDENT * self._depth + line)
        self._emit(line, *instructions)

    def _emit(self, comment: str, first: str, *rest: str) -> None:
        self._code += [
            f"{INDENT}{first:<27} ; {comment}" if comment else INDENT + first,
            *(INDENT + line for line in rest),
        ]


def _shapes(plan: Plan) -> Iterator[tuple[Step, Shape, Shape, Shape]]:
    """Each step, with the shapes of its source, its operand and its result."""
    shapes = {name: tensor.shape for name, tensor in plan.tensors.items()} | {"x": plan.shape}
    for statement in plan.body:
        for step in statement.body if isinstance(statement, Loop) else [statement]:
            source, operand = shapes[step.source], shapes[step.operand][step.indexed :] if step.operand else ()
            shapes[step.target] = checked(step, source, operand)[1]
            yield step, source, operand, shapes[step.target]


def _spelled(step: Step) -> str:
    operand = f"{step.operand}[i]" if step.indexed else f"{step.operand}"
    if step.op in (GpuOp.ADD, GpuOp.MUL):
        sign = "+" if step.op == GpuOp.ADD else "*"
        return (
            f"{step.target} {sign}= {operand}"
            if step.source == step.target
            else f"{step.target} = {step.source} {sign} {operand}"
        )
    stride = f", stride={step.stride}" if step.stride != step.window else ""
    padding = f", padding={step.padding}" if step.padding else ""
    value = {
        GpuOp.MATMUL: f"{step.source} @ {operand}",
        GpuOp.CONV2D: f"convolve({step.source}, {operand}{stride}{padding})",
        GpuOp.POOL: f"{'mean' if step.average else 'max'}_pool({step.source}, {step.window}{stride})",
        GpuOp.RELU: f"relu({step.source})",
    }
    return f"{step.target} = {value[step.op]}"


def _words(label: str, *words: int | str) -> str:
    return f"{label + ':':<14} .word {', '.join(word if isinstance(word, str) else str(int(word)) for word in words)}"


def _by(shape: Shape) -> str:
    return " × ".join(map(str, shape))
