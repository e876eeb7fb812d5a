#include <stdio.h>
#include <stdlib.h>

enum { BUCKETS = 4096 };
typedef struct Entry { struct Entry *next; int count; char text[8]; } Entry;
static Entry *buckets[BUCKETS];

static int is_same(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return *a == *b;
}

static Entry *find(const char *text) {
    unsigned hash = 2166136261u;
    for (const char *c = text; *c; c++) hash = (hash ^ *c) * 16777619;
    Entry **bucket = &buckets[hash % BUCKETS], *entry = *bucket;
    while (entry && !is_same(entry->text, text)) entry = entry->next;
    if (entry) return entry;
    entry = calloc(1, sizeof *entry);
    for (int i = 0; text[i]; i++) entry->text[i] = text[i];
    entry->next = *bucket;
    return *bucket = entry;
}

int main(void) {
    unsigned state = 1, total = 0;
    for (int i = 0; i < 2000000; i++) {
        char text[8] = {0};
        for (int j = 0; j < 4; j++) text[j] = 'a' + ((state = state * 1664525 + 1013904223) >> 29);
        total += ++find(text)->count;
    }
    printf("%u\n", total);
    return 0;
}
