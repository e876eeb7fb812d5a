"""The soft bus with devices attached: `SoftMachine(bus=System([Cache(), Screen(8, 8)]))`."""

from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor, nn

from tensor_computer.isa.device_checks import check_distinct
from tensor_computer.isa.devices import LINE_WORDS, Master, Port, peripheral_register
from tensor_computer.isa.memory_map import Layout
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.paging import LEVELS
from tensor_computer.isa.program import Program
from tensor_computer.soft.bits import WORD_BITS, constant, equals, inspectable, match, share
from tensor_computer.soft.bus import OFFSET_BITS, WHOLE, Bus, Reply, Request, Storage, combined
from tensor_computer.soft.devices.arbiter import occupy
from tensor_computer.soft.devices.cache import Cache
from tensor_computer.soft.devices.device import Device, Use
from tensor_computer.soft.devices.paging import Paging, Walk
from train_harness.errors import UserError

LATEST = "access"  # in the storage only from an access until it is accounted for


class _Access(NamedTuple):
    physical: Tensor
    in_ram: Tensor  # its share that the cache sees
    walk: Walk | None


class System(Bus):
    """An access is translated, offered to every memory and register, and then charged to the TLB, cache and bus."""

    def __init__(self, devices: Sequence[Device]) -> None:
        super().__init__()
        check_distinct(devices)
        self.attached, self.devices = tuple(devices), nn.ModuleList(devices)
        self.pagers = [device for device in devices if isinstance(device, Paging)]
        self.caches = [device for device in devices if isinstance(device, Cache)]
        self.memories = (self.stack, self.ram, *(memory for device in devices for memory in device.memories))
        self.readers = {address: reader for device in devices for address, reader in device.readers.items()}
        self.writers = {address: writer for device in devices for address, writer in device.writers.items()}
        self.instructions = {op: serve for device in devices for op, serve in device.instructions.items()}

    def start(self, program: Program, layout: Layout, width: int) -> Storage:
        """Every device's first state."""
        if width != WORD_BITS:
            raise UserError(f"Devices need {WORD_BITS}-bit words, and these have {width} bits.")
        mapped = [*layout.regions, *(region for device in self.attached for region in device.regions(program))]
        return {name: part for device in self.attached for name, part in device.start(program, mapped).items()}

    def access(self, storage: Storage, request: Request) -> Reply:
        """Serve loads and stores."""
        return self._serve(storage, request, on_stack=False)

    def access_stack(self, storage: Storage, request: Request) -> Reply:
        """Serve pushes and pops, whose address must be the stack's before it is translated."""
        inside = self.stack.locate(storage, request.address).sum(-1, keepdim=True)
        return _limited(self._serve(storage, _allowed(request, inside, inside), on_stack=True), inside, inside)

    def account(self, storage: Storage, reading: Tensor, writing: Tensor) -> None:
        """Charge the latest access, as far as it has completed."""
        physical, in_ram, walk = storage.pop(LATEST)
        words = reading + writing
        for cache in self.caches:
            words = words * (1 - in_ram) + LINE_WORDS * cache(storage, physical, reading * in_ram, writing * in_ram)
        for paging in self.pagers:
            words = words + LEVELS * paging.record(storage, walk, reading, writing)
        occupy(storage, Master.CPU, words)

    def command(self, storage: Storage, op: Op, weight: Tensor, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
        """Serve a device's instruction. IO_READ and IO_WRITE reach a port's DATA register."""
        if op in self.instructions:
            accepted = self.instructions[op](Use(storage, weight, self.memories), a, b)
            return constant(0, a), weight if accepted is None else weight * accepted
        if op == Op.IO_READ:
            word, accepted = self._read(storage, weight, {peripheral_register(port): equals(a, port) for port in Port})
            return weight * word, weight * accepted
        if op == Op.IO_WRITE:
            ports = {peripheral_register(port): equals(b, port) for port in Port}
            return constant(0, a), weight * self._write(storage, weight, ports, a)
        return super().command(storage, op, weight, a, b)

    def retire(self, storage: Storage, running: Tensor, faults: Tensor) -> None:
        """Let time pass for every device."""
        for device in self.attached:
            device.retire(storage, running, faults)

    def _serve(self, storage: Storage, request: Request, on_stack: bool) -> Reply:
        walk, ram = None, self.memories[:2]
        for paging in self.pagers:
            walk = paging(storage, request.address, ram)
            request = _allowed(request, walk.readable, walk.writable)._replace(address=walk.physical)
        replies = [memory(storage, request) for memory in (ram if on_stack else self.memories)]
        if WHOLE in request.spans and not on_stack:
            replies.append(self._registers(storage, request))
        reply = combined(replies)
        answered = reply.loadable.maximum(reply.storable).sum(-1, keepdim=True)
        in_ram = share((replies[0].loadable + replies[1].loadable).sum(-1, keepdim=True), answered)
        storage[LATEST] = _Access(request.address, in_ram, walk)
        return _limited(reply, walk.readable, walk.writable) if walk else reply

    def _registers(self, storage: Storage, request: Request) -> Reply:
        addresses, span = tuple(self.readers | self.writers), request.spans.index(WHOLE)
        chances = match(
            request.address[..., OFFSET_BITS:],
            constant(addresses, request.address).reshape(-1, WORD_BITS)[:, OFFSET_BITS:],
        )
        chosen = {address: chances[..., number, None] for number, address in enumerate(addresses)}
        word, loadable, storable = constant(0, request.address), *[constant(0, chances, 1)] * 2
        if request.loads is not None:
            word, loadable = self._read(storage, request.loads[..., span, None], chosen)
        if request.stores is not None:
            storable = self._write(storage, request.stores[..., span, None], chosen, request.value)
        only = constant(1 << span, word, len(request.spans))
        return Reply(word[..., None, :] * only[:, None], loadable * only, storable * only)

    def _read(self, storage: Storage, weight: Tensor, chances: dict[int, Tensor]) -> tuple[Tensor, Tensor]:
        word, accepted = constant(0, weight, WORD_BITS), constant(0, weight)
        for address, chance in chances.items():
            if address in self.readers and _possible(weight * chance):
                word = word + chance * self.readers[address](Use(storage, weight * chance, self.memories))
                accepted = accepted + chance
        return word, accepted

    def _write(self, storage: Storage, weight: Tensor, chances: dict[int, Tensor], word: Tensor) -> Tensor:
        accepted = constant(0, weight)
        for address, chance in chances.items():
            if address in self.writers and _possible(weight * chance):
                taken = self.writers[address](Use(storage, weight * chance, self.memories), word)
                accepted = accepted + (chance if taken is None else chance * taken)
        return accepted


def _possible(weight: Tensor) -> bool:
    return not inspectable(weight) or bool(weight.any())


def _allowed(request: Request, loading: Tensor, storing: Tensor) -> Request:
    loads, stores = request.loads, request.stores
    return request._replace(
        loads=None if loads is None else loads * loading, stores=None if stores is None else stores * storing
    )


def _limited(reply: Reply, loading: Tensor, storing: Tensor) -> Reply:
    return Reply(reply.words * loading[..., None], reply.loadable * loading, reply.storable * storing)
