#include "show.h"

/* Bytes only, so that there is no padding. */
typedef unsigned char u8;
typedef struct {} Empty;
struct S { u8 a, b, c[2]; };
struct T { u8 text[6], a; };
struct U { u8 a; struct S s; u8 b; struct T t; };
struct Holder { u8 a; Empty empty; u8 b; };
union Either { struct { u8 a, b; }; struct S s; };
struct Tail { struct S head; struct S rest[]; };
struct Span { int low, high; };

#define EACH(storage) { \
    storage int scalar = {3}; BYTES(scalar); \
    storage struct S flat = {1, 2, 3, 4}, braced = {(1), 2, {((3))}}, none = {}, zero = {0}; \
    BYTES(flat); BYTES(braced); BYTES(none); BYTES(zero); \
    storage struct U elided = {3, 5, 6, 7, 8, 4, "text", 43}, mixed = {3, {5, 6, 7, 8,}, 4, {("ab"), 9}}; BYTES(elided); BYTES(mixed); \
    storage struct U inward = {.s.c[0] = 1, 2, 3, .a = 4, 5, .t.text[5] = 6, 7}; BYTES(inward); \
    storage struct U redone = {.s = {1, 2, {3, 4}}, .s.b = 9, .t.text = "hello", .t = {.a = 1}}; BYTES(redone); \
    storage struct U letters = {.t.text = "hello", .t.text[1] = 'a', .t.a = 2}; BYTES(letters); \
    storage struct Holder holder = {{1}, {}, 022}; BYTES(holder); \
    storage union Either first = {{6, 5}}, named = {.b = 8, .a = 7}, last = {.s = {1, 2, {3, 4}}}; \
    SHOW(first.b); SHOW(named.a * 10 + named.b); BYTES(last); \
    storage union Either changed = {.s = {1, 2, {3, 4}}, .a = 9}; SHOW(changed.a * 10 + changed.b); \
    storage int sized[] = {5, [4] = 2, 3, [1] = 7}, grid[][2] = {1, 2, {3}, 4}; BYTES(sized); BYTES(grid); \
    storage short ranges[] = {[1 ... 5] = 9, [4 ... 7] = 3, 1}; BYTES(ranges); \
    storage struct S rows[] = {[0 ... 1].c[1] = 4, [2 ... 3] = {1, 2}, {5}, 6}; BYTES(rows); \
    storage char exact[3] = "abc", padded[6] = {"ab"}, words[][4] = {"a", {"bc"}, {'d'}}, unsized[] = {"xy"}; \
    BYTES(exact); BYTES(padded); BYTES(words); BYTES(unsized); \
    storage const char *names[] = {"one", [2] = "three"}; TEXT(names[2]); SHOW(names[1] == 0); \
    storage long long wide[3] = {-1, 1LL << 40}; BYTES(wide); \
    storage _Bool truths[] = {2, 0, 256, 1LL << 32}; BYTES(truths); \
    storage int many[40] = {1, 2, 3, 4, 5, 6, 7, 8, 9, [30] = -1}; BYTES(many); \
    storage struct { int a : 3, : 2, b : 4; int c; } bits = {.b = 5, .a = -1, .b = 2}; SHOW(bits.a * 100 + bits.b * 10 + bits.c); \
}

union Either revisited[3] = {[0 ... 2].s.a = 1, [1].s.b = 2, [0].s.b = 3, [0].b = 4};
int one(void) { return 1; }
int two(void) { return 2; }
int calls;
int next(void) { return ++calls; }

struct S copied = ((struct S){1, 2, 3, 4});
struct U outer = {1, (struct S){7, 8, {9, 10}}, 2, {"hi", 47}};
struct Holder with_literal = {1, (Empty){}, 2};
struct Tail tail = {{1}, {{2}, 3, 4, 5, 6, 7}};
struct Span *literal = &(struct Span){.high = 2}, **chain = (struct Span *[]){&(struct Span){3, 4}, 0};
int (*const table[3])(void) = {[0 ... 2] = &one, [1] = two};
struct Wrapper { int (*call)(void); } wrappers[] = {((struct Wrapper){one}), two};
int folded[] = {-29 % 8, 29 / -8, 1 ? 2 : 3, (char)300, sizeof(struct U), !5, (int)&((struct U *)0)->t, 1 && 2, -1u >> 31};
int sparse[100000] = {[50000] = 1, [99999] = 2};
void *self = &self;

void dirty(void) { volatile char junk[2000]; for (int i = 0; i < 2000; i++) junk[i] = -1; }
void automatic(void) EACH(auto)

int main(void) {
    EACH(static)
    dirty(); automatic();
    BYTES(copied); BYTES(outer); BYTES(with_literal); BYTES(tail.rest[0]); BYTES(tail.rest[1]); BYTES(folded); BYTES(revisited[1]);
    SHOW(revisited[0].a * 10 + revisited[0].b);
    SHOW(literal->high + chain[0]->low); SHOW(table[0]() + 10 * table[1]() + 100 * table[2]()); SHOW(wrappers[1].call());
    SHOW(sparse[50000] + sparse[99999] + sparse[7]); SHOW(self == &self);
    const struct S *source = &copied;
    struct U whole = {3, *source, 4, "ab", 43}, cast = {1, (struct S)outer.s, .t = ((const struct U *)&outer)->t};
    struct S pair[] = {copied, *source, 5};
    BYTES(whole); BYTES(cast); BYTES(pair);
    int once[] = {[0 ... 3] = next()}, computed[12] = {1, 2, 3, 4, calls, 6, 7, 8, 9, 10};
    BYTES(once); BYTES(computed); SHOW(calls);
    int value = 0x42;
    struct T overlapping = {{[0 ... 2] = 9, [3 ... 5] = value, [2 ... 3] = value + 1}, 1};
    BYTES(overlapping);
    for (int i = 0; i < 2; i++) { int *fresh = (int[2]){i}; SHOW(fresh[0] + fresh[1]++); }
    SHOW(++(int){4}); SHOW(sizeof(int[]){1, 2, 3}); SHOW((struct Span){1, 2}.high); SHOW((char[]){"abc"}[1]);
    struct Span span = {1, 2};
    span = (struct Span){span.high, span.low}; BYTES(span);
}
