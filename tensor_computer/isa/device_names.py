"""What to call the device at an address or a port, for the engines that have to refuse it."""

from tensor_computer.isa import devices
from tensor_computer.isa.devices import Port, Register, peripheral_register
from tensor_computer.isa.semantics import WORD_BYTES

GPU = "the GPU"
PORTS: dict[int, str] = {port: "host files" if port == Port.FILES else f"the {port.name.lower()}" for port in Port}
SCREEN_BYTES = devices.SCREEN_WIDTH * devices.SCREEN_HEIGHT * devices.SCREEN_CHANNELS
PLACES = (
    (devices.NTM_START, WORD_BYTES * devices.MAX_NTM_ROWS, "the NTM"),
    (devices.PAGE_TABLES_START, devices.GPU_QUEUE.start - devices.PAGE_TABLES_START, "paging"),
    (devices.GPU_QUEUE.start, devices.REGISTERS_START - devices.GPU_QUEUE.start, GPU),
    (Register.PAGE_TABLE, Register.DMA_SOURCE - Register.PAGE_TABLE, "paging"),
    (Register.DMA_SOURCE, Register.NTM_KEY - Register.DMA_SOURCE, "the DMA"),
    (Register.NTM_KEY, Register.DISK_SYNC - Register.NTM_KEY, "the NTM"),
    (Register.DISK_SYNC, Register.GPU_SUBMIT - Register.DISK_SYNC, "the disk"),
    (Register.GPU_SUBMIT, devices.PERIPHERALS_START - Register.GPU_SUBMIT, GPU),
    *((peripheral_register(port), devices.PERIPHERAL_BYTES, f"the registers of {PORTS[port]}") for port in Port),
    (devices.SCREEN_START, SCREEN_BYTES, "the screen"),
    (devices.DISK_START, devices.SECTOR_BYTES * devices.DISK_SECTORS, "the disk"),
)


def device_at(address: int) -> str | None:
    """The device that an unsigned address belongs to, if any."""
    return next((name for start, size, name in PLACES if start <= address < start + size), None)
