#include <limits.h>
#include <setjmp.h>

#include "show.h"

int trail;
int visit(int digit, int value) { trail = trail * 10 + digit; return value; }

int dense(int x) {
    switch (x) {
    case -2: return 1;
    case -1: case 0: x += 10;
    case 1: x += 20; break;
    default: x = 99;
    case 3: x++; break;
    case 4 ... 6: return -x;
    }
    return x;
}

int sparse(int x) {
    switch (x) { case INT_MIN: return 1; case -1000: return 2; case 5: return 3; case 70000 ... 80000: return 4; case INT_MAX: return 5; }
    return 0;
}

int large(unsigned x) {
    switch (x) { case -1u: return 1; case -2u: return 2; case -3u: return 3; case -4u: return 4; case -6u: return 5; }
    return 0;
}

int wide(long long x) {
    switch (x) { case 1: return 1; case 1 + (1LL << 32): return 2; case -1: return 3; case 0xFFFFFFFF: return 4; case LLONG_MIN: return 5; }
    return 0;
}

int unrolled(int count) {
    int rounds = (count + 3) / 4, sum = 0;
    switch (count % 4) {
    case 0: do { sum += 1;
    case 3: sum += 10;
    case 2: sum += 100;
    case 1: sum += 1000; } while (--rounds);
    }
    return sum;
}

void into_dead_code(int i) {
    if (0) { again: SHOW(i); }
    if (i--) goto again;
    switch (i) { int skipped = 1; if (0) { puts("never"); case -1: skipped = 2; SHOW(skipped); } }
    while (0) { inside: puts("inside"); return; }
    (1 ? puts("live") : ({ int k = 1; while (1) while (k--) spin: puts("never"); goto spin; 0; }));
    if (0 && ({ dead: puts("never"); goto dead; 1; })) puts("never");
    goto inside;
}

int leaves_expression(int x) { return 1 + ({ if (x) return -1; 5; }); }

jmp_buf landing;
void dive(int depth) { if (!depth) longjmp(landing, 0); dive(depth - 1); puts("never"); }

int main(void) {
    for (int i = -3; i < 8; i++) SHOW(dense(i));
    SHOW(sparse(INT_MIN)); SHOW(sparse(-1000)); SHOW(sparse(75000)); SHOW(sparse(80001)); SHOW(sparse(INT_MAX));
    for (int i = -7; i < 2; i++) SHOW(large(i));
    SHOW(wide(1)); SHOW(wide(0x100000001)); SHOW(wide(-1)); SHOW(wide(0xFFFFFFFF)); SHOW(wide(LLONG_MIN)); SHOW(wide(0));
    for (int i = 1; i < 7; i++) SHOW(unrolled(i));
    switch ((char)200) { case 200: puts("unsigned"); break; case -56: puts("signed"); }
    switch (3) {} switch (3); switch (1) case 1: switch (2) default: puts("nested");
    into_dead_code(2);
    int sum = 0, i = 0;
    for (;; i++) { switch (i % 3) { case 0: continue; case 1: break; } if (i > 7) break; sum += i; }
    do { if (i & 1) continue; sum += 100; } while (--i);
    while (i < 3) if (i++) if (i > 2) sum += 1000; else sum += 10000;
    SHOW(sum);
    SHOW(visit(1, 0) && visit(2, 1)); SHOW(visit(3, 5) || visit(4, 1)); SHOW(visit(5, 2) && 0); SHOW(visit(6, 0) || 9);
    SHOW(visit(7, 0) * 0); SHOW((visit(8, 1), 4)); SHOW(visit(9, 3) ?: 8); SHOW(trail);
    trail = 0;
    SHOW(sizeof visit(1, 1)); SHOW(0 ? visit(2, 1) : 3); i ? (void)visit(3, 0) : (void)0; SHOW(trail);
    SHOW(!(1LL << 32)); SHOW((1LL << 32) && i); SHOW(i ? 1 : i ? 2 : 3); SHOW(!!&trail); SHOW((_Bool)256);
    SHOW(({ int a = 2; ({ int b = a * 3; b; }) + a; })); SHOW(leaves_expression(0)); SHOW(leaves_expression(1));
    for (i = 0; i < 9; i++) sum += ({ if (i == 2) continue; if (i == 4) break; i; });
    SHOW(sum); SHOW(__builtin_expect(sum > 0, 1)); SHOW(({ goto done; done: 4; }));
    volatile int jumps = 0;
    switch (setjmp(landing)) { case 0: jumps++; dive(5); case 1: SHOW(jumps + sum); }
    return 77;
}
