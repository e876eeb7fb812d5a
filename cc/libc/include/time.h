/* The machine has no calendar, so time gives -1. Its clock counts instructions, 10^8 to a nominal second. */
#ifndef _TIME_H
#define _TIME_H

#include <stddef.h>

typedef long time_t;
typedef unsigned long clock_t;

#define CLOCKS_PER_SEC 100000000UL

clock_t clock(void);
time_t time(time_t *);

#endif
