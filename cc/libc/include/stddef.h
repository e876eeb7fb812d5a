/* Common types and macros. */
#ifndef _STDDEF_H
#define _STDDEF_H

typedef unsigned size_t;
typedef int ptrdiff_t;
typedef int wchar_t;

#define NULL ((void *)0)
#define offsetof(type, member) __builtin_offsetof(type, member)

#endif
