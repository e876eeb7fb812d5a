/* Blocks of memory, a word at a time where they are aligned.
 * The compiler needs this file, so it keeps to the subset of stage 0. */
#include <string.h>

enum { STRIDE = 4 * sizeof(int) };

/* Copies upward, on which memmove relies. */
void *memcpy(void *target, const void *source, size_t size) {
    char *to = target, *end = to + size;
    const char *from = source;
    if (((size_t)to | (size_t)from) % sizeof(int) == 0) {
        for (char *stop = end - size % STRIDE; to != stop; to += STRIDE, from += STRIDE) {
            ((int *)to)[0] = ((int *)from)[0];
            ((int *)to)[1] = ((int *)from)[1];
            ((int *)to)[2] = ((int *)from)[2];
            ((int *)to)[3] = ((int *)from)[3];
        }
        for (char *stop = end - size % sizeof(int); to != stop; to += sizeof(int), from += sizeof(int))
            *(int *)to = *(int *)from;
    }
    for (; to != end; to++, from++) *to = *from;
    return target;
}

void *memmove(void *target, const void *source, size_t size) {
    if ((size_t)target - (size_t)source >= size) return memcpy(target, source, size);
    if (((size_t)target | (size_t)source | size) % sizeof(int) == 0) {
        while (size) {
            size -= sizeof(int);
            *(int *)((char *)target + size) = *(int *)((char *)source + size);
        }
    }
    while (size) {
        size--;
        ((char *)target)[size] = ((char *)source)[size];
    }
    return target;
}

void *memset(void *target, int byte, size_t size) {
    char *to = target, *end = to + size;
    unsigned word = (unsigned char)byte * 0x01010101u;
    while (to != end && (size_t)to % sizeof(int)) *to++ = byte;
    for (char *stop = end - (size_t)(end - to) % STRIDE; to != stop; to += STRIDE)
        ((int *)to)[0] = ((int *)to)[1] = ((int *)to)[2] = ((int *)to)[3] = word;
    while (to != end) *to++ = byte;
    return target;
}

int memcmp(const void *first, const void *second, size_t size) {
    const unsigned char *a = first, *b = second;
    for (size_t i = 0; i != size; i++)
        if (a[i] != b[i]) return a[i] - b[i];
    return 0;
}

void *memchr(const void *block, int byte, size_t size) {
    for (const unsigned char *each = block; size; size--, each++)
        if (*each == (unsigned char)byte) return (void *)each;
    return NULL;
}
