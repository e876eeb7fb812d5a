/* A tensor computer program, exported as one function. */
#ifndef ${name}_H
#define ${name}_H

#include <stdint.h>

#ifndef TC_CAUSE
#define TC_CAUSE(status) ((status) >> $cause_shift)
#define TC_PC(status) ((status) & ((1 << $cause_shift) - 1))
enum tc_cause {
$causes
};
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Runs the program, and returns 0 if it halts. Then *result is its result. Arrays change in place, and must not overlap.
 * Any other status holds a cause and a PC, and *result is the address at fault, if there is one. result may be NULL. */
int32_t $name($parameters);
$port_declaration
#ifdef __cplusplus
}
#endif
$ports
#endif
