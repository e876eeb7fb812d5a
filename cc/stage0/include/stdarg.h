/* Variable arguments as stage 0 passes them: one word each, at descending addresses. */
typedef char *va_list;

#define va_start(list, last) ((list) = (char *)&(last))
#define va_arg(list, type) (*(type *)((list) -= sizeof(int)))
#define va_end(list) ((void)0)
