"""Where the devices lie and what their registers are. docs/reference/devices.md gives their behaviour."""

from enum import IntEnum

from tensor_computer.isa.memory_map import Region

NTM_START = 0x0001_1000
PAGE_TABLES_START = 0x0400_0000
GPU_QUEUE = Region(0x1000_0000, 0x1_0000)
GPU_MEMORY_START = 0x1001_0000
REGISTERS_START = 0x2000_0000
PERIPHERALS_START = 0x2000_0100
SCREEN_START = 0x3000_0000
DISK_START = 0x8000_0000

CACHE_LINES, CACHE_WAYS, LINE_WORDS = 256, 4, 8
NTM_ROWS, MAX_NTM_ROWS = 256, 2048  # a row is one word, and their number is a power of two
SECTOR_BYTES, DISK_SECTORS = 4096, 16384
SCREEN_WIDTH, SCREEN_HEIGHT, SCREEN_CHANNELS = 640, 480, 3
DMA_CYCLES_PER_WORD = 2  # a read and a write

PERIPHERAL_BYTES = 0x100
RING_SLOTS = 256  # one always stays free, which tells a full ring from an empty one
EMPTY = -1
TIMER_PERIOD = 1000
FAILED = -1
MAX_OPEN_FILES, MAX_PATH_BYTES = 256, 4096


class Register(IntEnum):
    """The addresses of the system's registers, each a whole word that can be read (r), written (w) or both."""

    PAGE_TABLE = 0x2000_0000  # rw: the first-level table; 0 turns translation off; a write empties the TLB
    USER_MODE = 0x2000_0004  # rw: unless it is 0, only USER pages can be reached
    DMA_SOURCE = 0x2000_0010  # rw
    DMA_TARGET = 0x2000_0014  # rw
    DMA_COUNT = 0x2000_0018  # w: copies this many words
    DMA_WAIT = 0x2000_001C  # r: stalls until the DMA is off the bus, and gives 0
    NTM_KEY = 0x2000_0020  # w: head = the row that differs from the word in the fewest bits of the mask
    NTM_MASK = 0x2000_0024  # rw: starts with every bit set
    NTM_HEAD = 0x2000_0028  # rw: head = word mod rows
    NTM_SHIFT = 0x2000_002C  # w: head = (head + word) mod rows
    NTM_DATA = 0x2000_0030  # rw: the row at the head
    NTM_ERASE = 0x2000_0034  # w: row &= ~word
    NTM_ADD = 0x2000_0038  # w: row |= word
    DISK_SYNC = 0x2000_0040  # w: commits the sector buffer
    DISK_SECTORS = 0x2000_0044  # r
    GPU_SUBMIT = 0x2000_0050  # w: issues this many commands from the start of the queue
    GPU_PENDING = 0x2000_0054  # r: the commands issued since the last GPU_SYNC


class Port(IntEnum):
    """The peripherals. IO_READ and IO_WRITE reach a peripheral's DATA register by its number."""

    KEYBOARD = 0
    MOUSE = 1
    TIMER = 2
    CONSOLE = 3
    NETWORK = 4
    FILES = 5


class Field(IntEnum):
    """The offsets of a peripheral's registers."""

    DATA = 0  # r: the next input word, or EMPTY; w: adds an output word
    WAITING = 4  # r: the words in the input ring
    ROOM = 8  # r: the free slots in the output ring
    TICK = 12  # r: the timer's next tick, or EMPTY; its DATA gives the instructions executed


class Master(IntEnum):
    """Who can ask for the bus, from the highest priority down."""

    CPU = 0
    DMA = 1
    GPU = 2


PRIORITIES = {Master.CPU: 1.0, Master.DMA: 0.8, Master.GPU: 0.6}


class FileCall(IntEnum):
    """What the host-file port does. A request is four words: the call and its three arguments."""

    OPEN = 0
    CLOSE = 1
    READ = 2
    WRITE = 3
    SEEK = 4
    REMOVE = 5
    ARGUMENT = 6
    IS_TERMINAL = 7
    ERROR = 8
    BUFFER = 9


class FileError(IntEnum):
    """Why a call of the host-file port failed, by Linux's numbers on every host. Any other cause is EIO."""

    EPERM = 1
    ENOENT = 2
    EIO = 5
    EBADF = 9
    EACCES = 13
    EEXIST = 17
    ENOTDIR = 20
    EISDIR = 21
    EINVAL = 22
    EMFILE = 24
    EFBIG = 27
    ENOSPC = 28
    ESPIPE = 29
    EROFS = 30
    ENAMETOOLONG = 36
    ELOOP = 40


FILE_MODES = {0: "rb", 1: "wb", 2: "ab", 4: "r+b", 5: "w+b", 6: "a+b"}


def peripheral_register(port: int, field: Field = Field.DATA) -> int:
    """The address of one of a peripheral's registers."""
    return PERIPHERALS_START + PERIPHERAL_BYTES * port + field


def mouse_event(x: int, y: int, buttons: int = 0) -> int:
    """The word that stands for the pointer's place and the buttons held."""
    return x | y << 12 | buttons << 24
