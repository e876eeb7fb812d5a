#include <stddef.h>
#include <wchar.h>

#include "show.h"

#define KIND(x) _Generic((x), int: "int", unsigned: "unsigned", long: "long", unsigned long: "unsigned long", \
    long long: "long long", unsigned long long: "unsigned long long", char: "char", default: "other")

int main(void) {
    TEXT(KIND(2147483647)); TEXT(KIND(2147483648)); TEXT(KIND(0x80000000)); TEXT(KIND(037777777777));
    TEXT(KIND(4294967296u)); TEXT(KIND(1l)); TEXT(KIND(1UL)); TEXT(KIND(1llu)); TEXT(KIND(0x8000000000000000));
    TEXT(KIND(0xFFFFFFFFl)); TEXT(KIND(2147483648l)); TEXT(KIND('a')); TEXT(KIND(-2147483648)); TEXT(KIND(sizeof 1));
    TEXT(KIND("a"[0])); TEXT(KIND(1 + 2L)); TEXT(KIND(1u + 2L)); TEXT(KIND(1 << 2LL)); TEXT(KIND(1LL < 2));
    SHOW(0b1011); SHOW(0777); SHOW(0XaBc); SHOW(0); SHOW(00); SHOW(0u); SHOW(18446744073709551615u); SHOW(0x1E + 1);
    SHOW('\0'); SHOW('\377'); SHOW('\xff'); SHOW('\''); SHOW('"'); SHOW('\\'); SHOW('\?'); SHOW('ab'); SHOW('\e');
    SHOW(L'\0'); SHOW(L'é'); SHOW(L'\xFFFF'); SHOW(L'\u20AC'); SHOW(sizeof L'a'); SHOW(U'😀'); SHOW(sizeof u'a');
    BYTES("a\0b" "\1234" "\x7" "f"); BYTES("\a\b\f\n\r\t\v"); BYTES("é€\u00e9\U0001F600"); BYTES("");
    BYTES(L"a" "é" L"世界"); BYTES(u"a😀"); BYTES(u8"é"); BYTES("; not, a \"comment\": _main");
    wchar_t text[] = L"héllo€", exact[2] = L"ab";
    BYTES(text); BYTES(exact); SHOW(wcslen(text)); SHOW(wcscmp(text, L"héllo") > 0);
    SHOW("abc"[1]); SHOW(2["abc"]); SHOW(*"x"); SHOW(sizeof *&"abc"); TEXT(__func__); SHOW(sizeof __func__);
    int digraphs<:2:> = <%1, 2%>, a$b = 3, été = 4;
    SHOW(digraphs[1] + a$b + été);
    return 0;
}
