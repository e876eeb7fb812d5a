#include <inttypes.h>
#include <limits.h>
#include <stddef.h>
#include <string.h>

#include "show.h"

int main(void) {
    const char *flags[] = {"", "-", "+", " ", "#", "0", "-0", "+0", "#0"}, *sizes[] = {"", "1", "7", ".0", ".4", "7.4", "7."};
    int values[] = {0, 1, -42, 4096, INT_MIN};
    char format[20], text[40];
    for (int f = 0; f < 9; f++) for (int s = 0; s < 7; s++) for (const char *c = "diuoxX"; *c; c++) {
        sprintf(format, "[%%%s%s%c]", flags[f], sizes[s], *c);
        for (int v = 0; v < 5; v++) printf(format, values[v]);
        puts(format);
    }
    printf("%hhd %hhu %hd %hx %ld %lu %zu %td %jd\n", 200, -1, 40000, -1, -5L, -5L, sizeof(int), (ptrdiff_t)-3, INTMAX_MIN);
    printf("%lld %llu %#llx %llo %22" PRId64 " %" PRIx32 "\n", LLONG_MAX, ULLONG_MAX, 1ULL << 63, -1LL, -(1LL << 40), 255u);
    printf("[%s] [%5s] [%-5s] [%.2s] [%*.*s] [%*d] [%.*d] [%3c] [%-3c] [%%]\n", "abc", "abc", "abc", "abc", 4, 1, "abc", -4, 1, -1, 2, 'x', 'y');
    printf("%p %p %ls %lc\n", (void *)0x1234, (void *)0, L"wide", L'w');
    int count; SHOW(printf("abc%n%c|\n", &count, 0)); SHOW(count);
    SHOW(snprintf(text, 4, "%d", 123456)); TEXT(text); SHOW(snprintf(NULL, 0, "%5s", "a")); SHOW(snprintf(text, 1, "a")); TEXT(text);
    SHOW(printf("%5000d\n", 1));
    printf("%2$d %1$s %%2$d %3$lld %4$*2$d|%1$.*2$s|%4$'d and the rest\n", "abcde", 3, 1LL << 40, 7);
    SHOW(printf("%y then %d\n", 5));

    int a = 0, b = 0, n = 0; unsigned u; long long wide; short half; char c, word[10], rest[10];
    SHOW(sscanf(" 12 -0x1f", "%d%i%n", &a, &b, &n)); SHOW(a); SHOW(b); SHOW(n);
    SHOW(sscanf("12345,017 ff", "%2d%*d,%i %x", &a, &b, &u)); SHOW(a); SHOW(b); SHOW(u);
    SHOW(sscanf("-9000000000 70000 z", "%lld %hd %c", &wide, &half, &c)); SHOW(wide); SHOW(half); SHOW(c);
    SHOW(sscanf("key=va]lue;", "%[a-z]=%[^;]", word, rest)); TEXT(word); TEXT(rest);
    SHOW(sscanf("  abcdef 50%", "%3s%s %d%%", word, rest, &a)); TEXT(word); TEXT(rest); SHOW(a);
    SHOW(sscanf("", "%d", &a)); SHOW(sscanf("  ", "%s", word)); SHOW(sscanf("x", "%d", &a)); SHOW(sscanf("1 x", "%d %d", &a, &b));
    SHOW(sscanf("1 2", "%2$d %1$d", &a, &b)); SHOW(a); SHOW(b);
    SHOW(sscanf("1", "%d,%d", &a, &b)); SHOW(sscanf("]-", "%[]-]", word)); TEXT(word);
}
