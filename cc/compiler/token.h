/* Source files, tokens and the preprocessor. */

/* source.c */

/* From `start` on, #line has renamed the file and shifted its line numbers. */
typedef struct Renumbering {
    char *start;
    int shift;
    Name *path;
} Renumbering;

struct Source {
    char *text, *end; /* with lines spliced, each ending in a line feed */
    Name *path;
    Vector lines;     /* where each physical line starts in the text */
    Vector renumberings;
    int is_included_once;
};

typedef struct Location {
    Name *path;
    int line;
    char *line_start, *line_end;
} Location;

Source *read_source(Name *path);
Source *make_source(Name *path, char *text, int length);
int physical_line(Source *source, char *at);
void locate(char *at, Location *location);
void append_diagnostic(Buffer *buffer, char *at, char *prefix, char *severity, char *message);
void fail(char *at, char *format, ...);
void warn(char *at, char *format, ...);
void nest(char *at);
void unnest(void);

/* lexer.c */

enum TokenKind {
    T_END, T_NEWLINE, T_WORD, T_NUMBER, T_CHARACTER, T_STRING, T_PUNCTUATOR, T_STRAY,
    T_PARAMETER, /* in a macro's body */
    T_MACRO_END  /* follows an expansion, and lets its macro be expanded again */
};

/* A punctuator of one character is its own code. These follow the order of SPELLINGS in the lexer. */
enum Code {
    ARROW = 128, INCREMENT, DECREMENT, SHIFT_LEFT, SHIFT_RIGHT, LESS_EQUAL, GREATER_EQUAL, EQUAL, NOT_EQUAL,
    LOGICAL_AND, LOGICAL_OR, ELLIPSIS, PASTE,
    ADD_ASSIGN, SUBTRACT_ASSIGN, MULTIPLY_ASSIGN, DIVIDE_ASSIGN, REMAINDER_ASSIGN, AND_ASSIGN, OR_ASSIGN, XOR_ASSIGN,
    LEFT_ASSIGN, RIGHT_ASSIGN,
    K_VOID, K_BOOL, K_CHAR, K_SHORT, K_INT, K_LONG, K_SIGNED, K_UNSIGNED, K_STRUCT, K_UNION, K_ENUM, K_TYPEOF,
    K_CONST, K_VOLATILE, K_RESTRICT, K_TYPEDEF, K_EXTERN, K_STATIC, K_AUTO, K_REGISTER, K_INLINE, K_NORETURN,
    K_ATTRIBUTE, K_FLOATING, K_UNSUPPORTED,
    K_IF, K_ELSE, K_WHILE, K_DO, K_FOR, K_SWITCH, K_CASE, K_DEFAULT, K_BREAK, K_CONTINUE, K_GOTO, K_RETURN,
    K_SIZEOF, K_ALIGNOF, K_GENERIC, K_STATIC_ASSERT, K_EXTENSION, K_FUNCTION_NAME,
    K_EXPECT, K_OFFSETOF, K_VA_START, K_VA_ARG, K_IO_READ, K_IO_WRITE, K_GPU_COMMAND, K_GPU_SYNC, K_HALT,
    FIRST_KEYWORD = K_VOID, LAST_SPECIFIER = K_UNSUPPORTED
};

typedef struct Token {
    Name *name;
    char *at; /* its place in a Source's text; for a macro's own tokens, the place of the invocation */
    struct Token *next;
    unsigned char kind;
    unsigned char follows_space;
    unsigned char is_painted; /* met within its own expansion, so never expanded */
    unsigned char parameter;
} Token;

char *scan(char *cursor, Token *token);
Token *copy_token(Token *token);
int is_digit(int c);

/* macro.c */

extern int in_condition; /* of an #if, where `defined` is an operator and all integers are 64 bits wide */

void define_macro(Token *line, char *at);
void define_builtin_macros(void);
Token *next_expanded(void);
Token *expand_list(Token *list);
void append_escaped(Buffer *buffer, char *text);

/* preprocessor.c */

extern Vector include_folders;

Token *next_from_file(void);
Token *lex_text(char *text, char *at);
Name *unquoted(Token *string);
void pragma(Token *line);
