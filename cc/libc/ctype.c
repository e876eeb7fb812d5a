/* Classes of ASCII characters. */
#include <ctype.h>

#define WITHIN(c, first, last) ((unsigned)(c) - (first) <= (last) - (first))

enum { CASE_BIT = 'a' - 'A', DELETE = 127 };

int isalnum(int c) { return isalpha(c) || isdigit(c); }
int isalpha(int c) { return WITHIN(c | CASE_BIT, 'a', 'z'); }
int isascii(int c) { return WITHIN(c, 0, DELETE); }
int isblank(int c) { return c == ' ' || c == '\t'; }
int iscntrl(int c) { return WITHIN(c, 0, ' ' - 1) || c == DELETE; }
int isdigit(int c) { return WITHIN(c, '0', '9'); }
int isgraph(int c) { return WITHIN(c, '!', '~'); }
int islower(int c) { return WITHIN(c, 'a', 'z'); }
int isprint(int c) { return WITHIN(c, ' ', '~'); }
int ispunct(int c) { return isgraph(c) && !isalnum(c); }
int isspace(int c) { return c == ' ' || WITHIN(c, '\t', '\r'); }
int isupper(int c) { return WITHIN(c, 'A', 'Z'); }
int isxdigit(int c) { return isdigit(c) || WITHIN(c | CASE_BIT, 'a', 'f'); }
int tolower(int c) { return WITHIN(c, 'A', 'Z') ? c | CASE_BIT : c; }
int toupper(int c) { return WITHIN(c, 'a', 'z') ? c & ~CASE_BIT : c; }
