#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <iso646.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "show.h"

#define SIGN(x) ((x) > 0 ? 1 : (x) < 0 ? -1 : 0)
#define PARSE(function, text, radix) { \
    char *start = text, *end; errno = 0; SHOW(function(start, &end, radix)); SHOW(end - start); SHOW(errno == ERANGE); }

typedef struct { char key, order, padding[3]; } Item;
int by_value(const void *a, const void *b) { return *(int *)a - *(int *)b; }
int by_key(const void *a, const void *b) { return ((Item *)a)->key - ((Item *)b)->key; }

/* Names that libc also has, and must not take from the program. */
int read = 1;
int write(void) { return 2; }

void blocks(void) {
    unsigned char bytes[64];
    unsigned hash = 0;
    for (int to = 0; to < 9; to++) for (int from = 0; from < 9; from++) for (int size = 0; size < 41; size++) {
        for (int i = 0; i < 64; i++) bytes[i] = i;
        memmove(bytes + to, bytes + from, size);
        memset(bytes + from + 8, 0x180 + to, size / 2 * (to & 1) + size % 3);
        for (int i = 0; i < 64; i++) hash = hash * 31 + bytes[i];
    }
    SHOW(hash);
}

/* Every block keeps its contents while others come and go. */
void heap(void) {
    static unsigned char *held[200];
    static int sizes[200];
    int damaged = 0;
    for (int round = 0; round < 20000; round++) {
        int i = rand() % 200, size = 1 + rand() % (rand() % 50 ? 90 : 9000), action = rand() % 3;
        for (int k = 0; k < sizes[i]; k++) damaged += held[i][k] != i;
        if (action) { free(held[i]); sizes[i] = 0; }
        held[i] = action == 0 ? realloc(held[i], size) : action == 1 ? malloc(size) : calloc(size, 1);
        for (int k = 0; k < size; k++) damaged += k < sizes[i] ? held[i][k] != i : action == 2 && held[i][k];
        damaged += (uintptr_t)held[i] % 8;
        memset(held[i], i, sizes[i] = size);
    }
    SHOW(damaged); SHOW(malloc(-1) == NULL); SHOW(calloc(1 << 16, 1 << 16) == NULL); free(NULL);
    for (int i = 1; i < 40; i++) { char *large = malloc(i << 20); large[(i << 20) - 1] = 1; free(large); }
}

int main(void) {
    int (*classes[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph, islower, isprint, ispunct, isspace, isupper, isxdigit};
    for (int c = EOF; c < 256; c++) {
        for (int i = 0; i < 12; i++) putchar('0' + !!classes[i](c));
        printf(" %d %d\n", tolower(c), toupper(c));
    }
    char text[20] = "xxxxxxxxxx", list[] = ",a,,bc;d,";
    strncpy(text, "ab", 5); BYTES(text); TEXT(strcat(strcpy(text, "one"), "two")); TEXT(strncat(text, "three", 2));
    SHOW(SIGN(strcmp("a", "\xff"))); SHOW(SIGN(strcmp("ab", "a"))); SHOW(strncmp("abc", "abd", 2)); SHOW(SIGN(memcmp("a\0b", "a\0a", 3)));
    TEXT(strchr(text, 't')); TEXT(strrchr(text, 't')); TEXT(strchr(text, 0)); SHOW(!strrchr(text, 'z')); TEXT(strstr("aabaac", "aac"));
    TEXT(strstr(text, "")); SHOW(!strstr("ab", "abc")); SHOW(strspn(text, "neo")); SHOW(strcspn(text, "wh")); TEXT(strpbrk(text, "wh"));
    TEXT((char *)memchr(text, 'w', 9)); SHOW(!memchr(text, 'w', 3)); TEXT(strdup(text)); TEXT(strndup(text, 3)); SHOW(strcasecmp("aB", "Ab"));
    for (char *word = strtok(list, ",;"); word; word = strtok(NULL, ",;")) TEXT(word);
    PARSE(strtol, " -12x", 10) PARSE(strtol, "0x", 0) PARSE(strtol, "0x1G", 16) PARSE(strtol, "017", 0) PARSE(strtol, " +", 10)
    PARSE(strtol, "2147483648", 10) PARSE(strtol, "-2147483648", 10) PARSE(strtol, "-2147483649", 10) PARSE(strtol, "Zz", 36)
    PARSE(strtoul, "-1", 10) PARSE(strtoul, "4294967296", 0) PARSE(strtoll, "-9223372036854775809", 10)
    PARSE(strtoull, "18446744073709551615", 10) PARSE(strtoull, "18446744073709551616", 10)
    SHOW(atoi("42abc")); SHOW(atoll("-5000000000")); SHOW(abs(-3)); SHOW(llabs(-(1LL << 40))); SHOW(div(-7, 2).rem); SHOW(lldiv(1LL << 40, 3).quot);
    SHOW(rand()); srand(0xFEDCBA98); SHOW(rand()); srand(7);
    int numbers[101], key = 40;
    Item items[30] = {0};
    for (int i = 0; i < 101; i++) numbers[i] = rand() % 1000;
    for (int i = 0; i < 30; i++) items[i] = (Item){rand() % 5, i};
    qsort(numbers, 101, sizeof *numbers, by_value); qsort(items, 30, sizeof *items, by_key); qsort(items, 0, 1, by_key);
    BYTES(numbers); BYTES(items); SHOW(*(int *)bsearch(numbers + 77, numbers, 101, 4, by_value)); SHOW(!bsearch(&key, numbers, 101, 4, by_value));
    blocks(); heap();
    bool truth = 5 and not false;
    assert(truth);
    SHOW(truth); SHOW(read + write()); SHOW(INT64_MIN); SHOW(UINT32_MAX + 1); SHOW(UINT16_MAX + 1); SHOW(SIZE_MAX); SHOW(CHAR_MIN);
    SHOW(sizeof UINT64_C(1)); SHOW(LONG_MIN); SHOW(INT_FAST16_MAX); SHOW(sizeof(intmax_t));
}
