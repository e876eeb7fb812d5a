#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "show.h"

struct Mixed { char a; short b; char c; long long d; char e; };
struct Tiny { char bytes[3]; };
struct Big { int values[20]; };
struct Empty {};
union Word { unsigned whole; unsigned char bytes[4]; struct { short low, high; }; };
struct Nested { int tag; union { struct { int x, y; }; long long both; }; struct Empty none; };
struct Packed { char a; int b; short c; long long d; struct Mixed e; } __attribute__((packed));
typedef union __attribute__((packed)) { short half; char bytes[2]; } Unaligned;
struct Flexible { short count; int items[]; };
struct Bits { unsigned a : 3; int b : 5; int : 0; _Bool c : 1; char d : 4; unsigned : 5; unsigned e : 31; short f : 9; };
struct WideBits { char pad; long long a : 40; unsigned long long b : 33, c : 7; unsigned d : 32; };
enum Code { LOW, HIGH = 200 };
struct Coded { enum Code code : 8; signed flag : 1; };
struct Node { struct Node *next; int value; } ring[] = {{ring + 1, 1}, {ring, 2}};

struct Tiny reversed(struct Tiny t) { return (struct Tiny){{t.bytes[2], t.bytes[1], t.bytes[0]}}; }
struct Big bumped(struct Big b, int by) { b.values[19] += by; return b; }
struct Empty nothing(struct Empty e, int *out, struct Empty f) { *out = 1; return e; }
union Word swapped(union Word w) { return (union Word){.low = w.high, .high = w.low}; }
long long many(int a, struct Mixed m, char b, long long c, struct Tiny t, long long d) { return a + m.d + b + c + t.bytes[2] + d; }
struct Big shared;
int sees_copy(struct Big b) { shared.values[0]++; return b.values[0]; }
struct Tiny aliased(struct Tiny *p) { struct Tiny t = {{0}}; t.bytes[0] = p->bytes[1]; t.bytes[1] = p->bytes[0]; return t; }

int main(void) {
    SHOW(sizeof(struct Mixed)); SHOW(offsetof(struct Mixed, d)); SHOW(sizeof(struct Tiny[2])); SHOW(sizeof(struct Empty));
    SHOW(offsetof(struct Nested, y)); SHOW(sizeof(struct Packed)); SHOW(sizeof(struct Flexible)); SHOW(sizeof(struct Bits));
    SHOW(sizeof(struct WideBits)); SHOW(offsetof(struct Big, values[3])); SHOW(_Alignof(Unaligned)); SHOW(ring->next->next->value);
    struct Tiny t = {"ab"}, u, v;
    u = v = reversed(t); BYTES(u); SHOW(reversed(reversed(t)).bytes[1]); t = aliased(&t); BYTES(t);
    struct Big big = {{[19] = 5}};
    SHOW(bumped(bumped(big, 1), 2).values[19]); SHOW(big.values[19]); SHOW(sees_copy(shared)); SHOW((0 ? big : shared).values[0]);
    SHOW((u = t).bytes[0]); SHOW((0, t).bytes[1]); SHOW(({ t; }).bytes[0]); SHOW(swapped((union Word){0x01020304}).whole);
    int flag; struct Empty e; e = nothing(e, &flag, e); SHOW(flag);
    SHOW(many(1, (struct Mixed){.d = 1LL << 40}, 3, 1LL << 35, (struct Tiny){{0, 0, 5}}, -1));
    struct Nested n = {1, {{2, 3}}};
    SHOW(n.both); n.y = -1; SHOW(n.both);
    static struct Packed packed[2] = {{1, 2, 3, 4}};
    packed[1].b = -2; packed[1].d = packed[0].d << 33; packed[1].c -= 300; packed[1].e.d = 9; packed[0].e = packed[1].e;
    BYTES(packed); SHOW(packed[1].b + packed[1].c + packed[1].d);
    struct Flexible *flexible = malloc(sizeof *flexible + 3 * sizeof(int));
    flexible->items[2] = 6; SHOW(((int *)flexible)[3]);
    static struct Bits bits = {9, -3, 7, 9, 0x7FFFFFFF, -200};
    BYTES(bits); SHOW(bits.a - 2); SHOW(bits.b); SHOW(bits.d); SHOW(bits.e + 0 > -1); SHOW(bits.f); SHOW(sizeof(bits.a + 0));
    SHOW(bits.a += 14); SHOW(bits.a++); SHOW(--bits.a); SHOW(bits.b = 17); SHOW(bits.b *= 3); SHOW(bits.b >>= 1); SHOW(bits.c++);
    SHOW(bits.c ^= 1); SHOW(bits.c--); SHOW(bits.f /= -3); SHOW(bits.d = bits.a = 15); SHOW(bits.e <<= 4); SHOW(~bits.a); BYTES(bits);
    static struct WideBits w = {1, -5, 0x1FFFFFFFF, 100, -1};
    BYTES(w); SHOW(w.a); SHOW(w.b); SHOW(w.c - 101 < 0); SHOW(w.d > 0); SHOW(w.a = 1LL << 39); SHOW(++w.b); SHOW(w.c += 30); BYTES(w);
    struct Coded coded = {HIGH, 1};
    SHOW(coded.code); SHOW(coded.flag);
    switch (coded.code) { case HIGH: puts("high"); break; default: puts("other"); }
}
