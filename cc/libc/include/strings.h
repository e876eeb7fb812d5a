/* Where POSIX declares strcasecmp and strncasecmp. */
#include <string.h>
