/* The allocator. Free blocks are merged with their neighbours at once, and kept in bins by size.
 *
 * A block starts with a word that holds its size and two flags. A free block also holds its links, and ends with its
 * size, so that the block after it can find its start. The heap ends in a header that looks used. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Block {
    size_t header;
    struct Block *next, **link; /* `link` is whatever points here */
} Block;

enum {
    USED = 1, FOLLOWS_FREE = 2, FLAGS = USED | FOLLOWS_FREE,
    HEADER = sizeof(size_t), GRAIN = 8, SMALLEST = 16, LARGEST = 1 << 30,
    STEPS = 8,          /* bins to each doubling of the size */
    BINS = 26 * STEPS, GROWTH = 4096
};

static Block *bins[BINS];
static int bins_in_use; /* none from this one on holds a block */
static Block *heap_end;

#define SIZE(block) ((block)->header & ~FLAGS)
#define AT(block, offset) ((Block *)((char *)(block) + (offset)))

static int bin_of(size_t size) {
    int bin = 0;
    for (size /= GRAIN; size >= 2 * STEPS; size /= 2) bin += STEPS;
    return bin + size;
}

static void take_from_bin(Block *block) {
    *block->link = block->next;
    if (block->next) block->next->link = block->link;
}

/* Frees a block, whose flag FOLLOWS_FREE is right. */
static void release(Block *block) {
    size_t size = SIZE(block);
    Block *after = AT(block, size);
    if (block->header & FOLLOWS_FREE) {
        block = AT(block, -((size_t *)block)[-1]);
        take_from_bin(block);
        size += SIZE(block);
    }
    if (!(after->header & USED)) {
        take_from_bin(after);
        size += SIZE(after);
        after = AT(block, size);
    }
    int bin = bin_of(size);
    block->header = ((size_t *)after)[-1] = size;
    after->header |= FOLLOWS_FREE;
    block->link = bins + bin;
    block->next = bins[bin];
    if (block->next) block->next->link = &block->next;
    bins[bin] = block;
    if (bin >= bins_in_use) bins_in_use = bin + 1;
}

/* Marks a block as used, and frees what it has beyond `size`. */
static void *use(Block *block, size_t size) {
    size_t spare = SIZE(block) - size;
    AT(block, SIZE(block))->header &= ~FOLLOWS_FREE;
    block->header |= USED;
    if (spare >= SMALLEST) {
        block->header -= spare;
        AT(block, size)->header = spare;
        release(AT(block, size));
    }
    return AT(block, HEADER);
}

/* Adds a free block of at least `size` bytes at the heap's end, and says whether there was room. */
static int grow(size_t size) {
    char *start = sbrk(0);
    int is_adjacent = start == (char *)heap_end + HEADER; /* unless the program has called sbrk itself */
    Block *block = is_adjacent ? heap_end : (Block *)(start + ((HEADER - (size_t)start) & (GRAIN - 1)));
    size_t flags = is_adjacent ? block->header & FOLLOWS_FREE : 0;
    if (flags) size -= ((size_t *)block)[-1];
    if (size < GROWTH) size = GROWTH;
    if (sbrk((char *)block + size + HEADER - start) == (void *)-1) return 0;
    block->header = size | flags;
    heap_end = AT(block, size);
    heap_end->header = USED;
    release(block);
    return 1;
}

static size_t block_size(size_t bytes) {
    return bytes > LARGEST ? LARGEST : bytes + HEADER < SMALLEST ? SMALLEST : (bytes + HEADER + GRAIN - 1) & -GRAIN;
}

/* Any block of a later bin fits, so the size's own bin is searched through only when they are all empty. */
static Block *find(size_t size) {
    int own = bin_of(size);
    Block *block = bins[own];
    if (block && SIZE(block) >= size) return block;
    for (int bin = own + 1; bin < bins_in_use; bin++)
        if (bins[bin]) return bins[bin];
    while (block && SIZE(block) < size) block = block->next;
    return block;
}

void *malloc(size_t bytes) {
    size_t size = block_size(bytes);
    Block *block = find(size);
    if (!block && !(grow(size) && (block = find(size)))) return NULL;
    take_from_bin(block);
    return use(block, size);
}

void free(void *memory) {
    if (memory) release(AT(memory, -HEADER));
}

void *calloc(size_t count, size_t size) {
    unsigned long long bytes = (unsigned long long)count * size;
    void *memory = malloc(bytes > LARGEST ? LARGEST : bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void *realloc(void *memory, size_t bytes) {
    if (!memory) return malloc(bytes);
    Block *block = AT(memory, -HEADER), *after = AT(block, SIZE(block));
    size_t size = block_size(bytes), room = after->header & USED ? 0 : SIZE(after);
    if (size > SIZE(block) + room && AT(after, room) == heap_end && grow(size - SIZE(block)))
        room = after->header & USED ? 0 : SIZE(after);
    if (size <= SIZE(block) + room) {
        if (room) take_from_bin(after);
        block->header += room;
        return use(block, size);
    }
    void *moved = malloc(bytes);
    if (!moved) return NULL;
    memcpy(moved, memory, SIZE(block) - HEADER);
    free(memory);
    return moved;
}
