#include "show.h"
#include <limits.h>

#define QUOTE(...) #__VA_ARGS__
#define EXPANDED(...) QUOTE(__VA_ARGS__)
#define JOIN(a, b) a##b
#define JOIN3(a, b, c) a ## b ## c
#define EMPTY
#define SAME(x) x
#define TWICE(x) x x
#define NOTHING()
#define self self + 1
#define ping pong 1
#define pong ping 2
#define apply(f, x) f(x)
#define open_call SAME(
#define times(a) a * again
#define again(a) times(a)
#define HASHES # ## #
#define TOTAL sub ## total
#define LOG(format, ...) call(format, ##__VA_ARGS__)
#define NAMED(first, rest...) [first | rest]
#define COUNT(...) FIFTH(__VA_ARGS__, 4, 3, 2, 1, 0)
#define FIFTH(a, b, c, d, e, ...) e
#define DEFER(f) f EMPTY
#define LAST_TYPE 0x1E
#define TYPES LAST_TYPE+1
#define spaced (x) x
#define LO\
NG 4\
2

#if 0
#error not reached
#nonsense ' "
#if 1 / 0
#endif
#elif defined EMPTY && !defined(ABSENT) && ABSENT == 0 && (2 || 1 / 0) && (0 ? 1 / 0 : 1) && 'a' == 97
int chosen = 1;
#elif 1 / 0
#else
int chosen = 2;
#endif
#if -1 < 0u || (1 << 40) >> 39 != 2 || 0xFFFFFFFF + 1 == 0 || -7 / 2 != -3 || (1 ? -1 : 0u) < 0 || ~0 != -1
#error arithmetic is in intmax_t
#endif
#if UINT_MAX != 4294967295 || LLONG_MIN >= 0 || (2 > 1) << 40 == 0 || -1 >> 1 != -1 || 1 << 31 < 0
#error limits
#endif
#
  #  /* a comment */ define /* across
  lines */ COMMENTED 7 // and after
#define HEADER <stddef.h>
#include HEADER
#include EXPANDED(show_once.h)
#include "show_once.h"

int main(void) {
    SHOW(chosen); SHOW(LONG); SHOW(COMMENTED); SHOW(TYPES); SHOW(included_once); SHOW(sizeof(size_t));
    TEXT(QUOTE(  a  +   "b\n" '\'' /**/ c  )); TEXT(QUOTE()); TEXT(QUOTE(a,b , c)); TEXT(QUOTE((,)));
    TEXT(EXPANDED(self)); TEXT(EXPANDED(ping pong)); TEXT(EXPANDED(SAME(self))); TEXT(EXPANDED(TWICE(SAME(1))));
    TEXT(EXPANDED(apply(SAME, 3))); TEXT(EXPANDED(SAME(SAME)(4))); TEXT(EXPANDED(times(2)(9))); TEXT(EXPANDED(SAME));
    TEXT(EXPANDED(JOIN(,) JOIN(a,) JOIN(,b) JOIN3(1,,3) JOIN3(,,) JOIN(<, <=) JOIN(L, "w") JOIN(EMP, TY).));
    TEXT(EXPANDED(JOIN(EMPTY, x) JOIN(a b, c d))); TEXT(EXPANDED(a HASHES b)); TEXT(EXPANDED(TOTAL));
    TEXT(EXPANDED(LOG("a") LOG("a", 1, 2))); TEXT(EXPANDED(NAMED(1, 2, 3) NAMED(1))); SHOW(COUNT(a, (b, c), d));
    TEXT(EXPANDED(DEFER(SAME)(1))); TEXT(EXPANDED(a NOTHING() b NOTHING c)); TEXT(EXPANDED(spaced));
    SHOW(SAME
         (5));
    int five = open_call 5), chosen_within = SAME(
#ifdef EMPTY
        1
#else
        2
#endif
    );
    SHOW(five + chosen_within);
#define pop_macro decoy
#define VALUE 1
#pragma push_macro("VALUE")
#undef VALUE
#define VALUE 2
    _Pragma("push_macro(\"VALUE\")")
#undef VALUE
    TEXT(EXPANDED(VALUE));
#pragma pop_macro("VALUE")
    SHOW(VALUE);
#pragma pop_macro("VALUE")
#pragma pop_macro("VALUE")
#pragma unknown
    SHOW(VALUE); SHOW(__COUNTER__); SHOW(__COUNTER__); SHOW(__STDC__); SHOW(__STDC_VERSION__ >= 199901L);
    SHOW(sizeof __DATE__); SHOW(sizeof __TIME__);
#define NUMBER 500
#line NUMBER "renamed.c"
    SHOW(__LINE__); TEXT(__FILE__);
    return 0;
}
