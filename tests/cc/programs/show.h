/* These programs assert nothing themselves: what they print must be what they print under gcc -m32. */
#include <stdio.h>

#define SHOW(...) printf("%d: %s = %lld\n", __LINE__, #__VA_ARGS__, (long long)(__VA_ARGS__))
#define TEXT(...) printf("%d: %s = \"%s\"\n", __LINE__, #__VA_ARGS__, (__VA_ARGS__))
#define BYTES(object) show_bytes(__LINE__, #object, &(object), sizeof(object))

static void show_bytes(int line, const char *name, const void *object, unsigned size) {
    printf("%d: %s =", line, name);
    for (unsigned i = 0; i < size; i++) printf(" %02x", ((const unsigned char *)object)[i]);
    putchar('\n');
}
