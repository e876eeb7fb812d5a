/* Wide strings, whose characters are Unicode code points. */
#ifndef _WCHAR_H
#define _WCHAR_H

#include <stddef.h>

typedef unsigned wint_t;

#define WEOF 0xFFFFFFFFU

size_t wcslen(const wchar_t *);
int wcscmp(const wchar_t *, const wchar_t *);
wchar_t *wcscpy(wchar_t *, const wchar_t *);

#endif
