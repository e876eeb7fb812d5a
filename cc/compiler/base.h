/* What every pass uses: memory, vectors, interned names, formatted text and 64-bit arithmetic. */

typedef struct Macro Macro;
typedef struct Symbol Symbol;
typedef struct Type Type;
typedef struct Label Label;
typedef struct Source Source;
typedef struct Operand Operand;
typedef struct Instruction Instruction;

enum { WORD = 4, WORD_BITS = 32, LARGEST_INT = 0x7FFFFFFF };

/* Limits that turn a runaway input into a diagnostic. */
enum {
    MAX_SOURCE_BYTES = 8 << 20,
    MAX_OBJECT_BYTES = 1 << 30,
    MAX_NESTING = 4000,      /* of statements, parentheses, declarators, initializers and types */
    MAX_TREE_DEPTH = 12000,  /* of an expression's operators */
    MAX_INCLUDE_DEPTH = 200,
    MAX_INCLUDED_BYTES = 2 * MAX_SOURCE_BYTES,
    MAX_MACRO_DEPTH = 256,   /* of invocations within arguments */
    MAX_MACRO_WORK = 8000000 /* tokens that expansion rescans */
};

/* memory.c */

typedef struct Vector {
    void **items;
    int count, capacity;
} Vector;

/* One spelling of a token, with all that it currently means. Equal spellings are the same Name. */
typedef struct Name {
    char *text;
    int length;
    unsigned hash;
    struct Name *next;
    int code; /* which keyword or punctuator it is, else 0 */
    Macro *macro;
    int is_expanding;
    int parameter; /* its position, from 1, among the parameters of the macro being defined */
    Symbol *symbol, *tag;
    Symbol *linked; /* the function or object with linkage that has this name */
    Label *label;
    Source *source; /* the file at this path, once read */
} Name;

void *allocate(int size);
void *allocate_briefly(int size);
void release_brief_memory(void);
void push(Vector *vector, void *item);
void sort(Vector *vector, int (*precedes)(void *, void *));
Name *intern(char *text, int length);
Name *intern_text(char *text);
int round_up(int size, int alignment);

/* text.c */

typedef struct Buffer {
    char *text;
    int length, capacity;
} Buffer;

extern Buffer output;
extern char *unit_name; /* sets this unit's private labels apart from those of other units */

void append_byte(Buffer *buffer, int byte);
void append(Buffer *buffer, char *format, ...);
void append_list(Buffer *buffer, char *format, va_list values);
Name *take_name(Buffer *buffer);
void flush(Buffer *buffer, int descriptor);
void print(char *format, ...);

/* wide.c */

typedef struct Wide {
    unsigned low, high;
} Wide;

void wide_set(Wide *x, unsigned low, unsigned high);
int wide_is_zero(Wide *x);
int wide_less(Wide *x, Wide *y, int is_unsigned);
void wide_add(Wide *x, Wide *y);
void wide_negate(Wide *x);
void wide_subtract(Wide *x, Wide *y);
void wide_multiply(Wide *x, Wide *y);
void wide_divide(Wide *x, Wide *y, int is_unsigned, int wants_remainder);
void wide_shift_left(Wide *x, int count);
void wide_shift_right(Wide *x, int count, int is_unsigned);
