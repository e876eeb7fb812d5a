#include <math.h>
#include <stdalign.h>
#include <stdint.h>

#include "show.h"

int tentative, tentative = 3, tentative;
int twice(int), between = 4, halve(int);
extern int later[];
int later[3], lone[];
static int hidden(), shadowed = 1;
long unsigned int long static const shuffled = 5;
typedef int Number, *Pointer, Row[3], Function(int), (*Table[2])(int);
typedef int Number;
Function twice;
int R0 = 1, sp = 2, SP = 3, ADD = 4, L0 = 5;

enum ahead *pointer_ahead;
struct Getter { enum ahead (*get)(void); };
enum ahead { ONE = 1, TWO, TEN = TWO * 5, ELEVEN, };
enum { MINUS = -1, ZERO } signed_enum;
enum Large { LARGE = 0xFFFFFFFF };
struct { enum { INNER = 9 } x; } holder;
enum ahead get_two(void) { return TWO; }

int takes_function(int (), int), takes_nested(int (int (int)), int ([4])), takes_table(int (*[2])(int), int);
int takes_function(int (*f)(), int x) { return f(x); }
int takes_table(Table table, int x) { return table[0](table[1](x)); }
void qualified(int x[const 5]), qualified(int x[static 5]), qualified(int x[restrict]), qualified(int x[const *]);
void qualified(int x[volatile static 1]) { x[0] = sizeof x; }

int twice(int n) { return 2 * n; }
int halve(int n) { return n / 2; }
static int hidden() { return 7; }
int old_style(a, b, c) char a; long long b; { return a + b + c; }
int (*choose(int which))(int) { return which ? twice : &halve; }
int (*(*chooser(void))(int))(int) { return choose; }
int (*row_of(int (*rows)[3], int i))[3] { return rows + i; }
static inline int inlined(int x) { return x + 1; }
inline int both(int x) { return x + 2; }
extern int both(int);
int counter(void) { static int count = 10; { static int count; count++; } return count++; }

#define UNINLINED __attribute__((__noinline__))
extern void called(void) __attribute__((stdcall));
void __attribute__((stdcall, unused)) called(void) {}
int UNINLINED attributed(int x __attribute__((unused))) { return 42; }
int logged(const char *, ...) __attribute__((format(printf, 1, 2), nonnull(1)));
_Static_assert(sizeof(Row) == 12, "three ints");

int own_tags(struct Own { int z; } *p, enum { OWN = 3 } e) { struct Own x = {4}; return x.z + OWN; }
const signed char SMALL = -3;
const long long WIDE = -(1LL << 40);
long long derived = SMALL * 2 + WIDE, alone = SMALL;
const signed char *small_address = &SMALL;

typedef struct s s;
struct s { struct inner { int s; } s; };

int main() {
    SHOW(tentative); SHOW(between); SHOW(sizeof later); SHOW(lone[0]); SHOW(shuffled); SHOW(hidden());
    SHOW(R0 + sp * SP + ADD + L0); SHOW(ELEVEN); SHOW(INNER); SHOW(ZERO); SHOW((enum ahead)-1 > 0);
    SHOW((signed_enum = MINUS) < 0); SHOW(LARGE > 0); SHOW((struct Getter){get_two}.get()); SHOW(sizeof(enum ahead));
    SHOW(takes_function(twice, 4)); SHOW(takes_table((Table){twice, halve}, 9)); SHOW(old_style(257, 1LL << 33, 3));
    SHOW(choose(1)(5)); SHOW((**chooser())(0)(8)); SHOW((***twice)(1)); SHOW(inlined(both(1)));
    int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    SHOW((*row_of(grid, 1))[2]); qualified(*grid); SHOW(**grid); counter(); SHOW(counter()); called();
    void *untyped = attributed;
    SHOW(((UNINLINED int (*)(int))untyped)(1) + ((int(UNINLINED *)(int))untyped)(2));
    SHOW(own_tags(0, 0)); SHOW(derived); SHOW(alone); SHOW(*small_address); SHOW(alignof(short));
    for (unsigned x = 1; x; x *= 38) SHOW(__builtin_popcount(x) * 10000 + __builtin_clz(x) * 100 + __builtin_ctz(x));
    int shadowed = 2;
    { extern int between; int halve(int); SHOW(halve(between)); }
    { int between = 1; { extern int between; SHOW(between); } }
    { Number Number = sizeof(Number); SHOW(Number); }
    { typedef char Number; SHOW(sizeof(Number)); struct s { char c; }; SHOW(sizeof(struct s) + sizeof(s)); }
    { struct s; struct t { struct s *p; }; struct s { char c[7]; }; SHOW(sizeof *(struct t){0}.p); }
    { enum { shadowed = 8, next = shadowed + 1 }; SHOW(next); }
    for (int shadowed = 5; shadowed < 6; shadowed++) { int shadowed = 9; SHOW(shadowed); }
    if (sizeof(enum { shadowed = 30 })) SHOW(shadowed);
    SHOW(shadowed);
    { s s; s.s.s = 3; goto s; s: SHOW(s.s.s); }
    register int fast = 3;
    auto signed short int small = 4;
    typeof(small) copy = fast; __typeof__(int *) address = &shadowed;
    SHOW(sizeof copy + *address); SHOW(_Alignof(long long)); SHOW(sizeof(int (*[3])[4])); SHOW(sizeof(int_fast16_t));
    const int *const constant = 0;
    SHOW(_Generic(constant, int *: 1, const int *: 2, default: 3)); SHOW(_Generic(shuffled, unsigned long long: 1));
    SHOW(_Generic("text", const char *: 1, char *: 2)); SHOW(_Generic(twice, Function *: 1, int: 2));
    SHOW(_Generic((char)0, signed char: 1, unsigned char: 2, char: 3)); SHOW(_Generic(grid, int (*)[3]: 1, int **: 2));
    SHOW(_Generic(1 ? constant : (void *)address, const void *: 1, void *: 2)); SHOW(_Generic(fast++, int: twice)(fast));
    SHOW(_Generic(1 ? address : (void *)0, int *: 1, void *: 2)); SHOW(_Generic((const int)1, int: 1, const int: 2));
}
