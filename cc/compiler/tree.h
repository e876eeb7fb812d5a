/* Types, symbols and the checked syntax tree. */

typedef struct Node Node;

/* types.c */

/* Integer kinds are in order of rank. TY_CHAR is plain char; TY_BYTE is signed or unsigned char. */
enum TypeKind {
    TY_VOID, TY_BOOL, TY_CHAR, TY_BYTE, TY_SHORT, TY_INT, TY_LONG, TY_LONG_LONG, TY_POINTER,
    TY_ARRAY, TY_FUNCTION, TY_RECORD
};
enum Qualifier { CONST = 1, VOLATILE = 2, UNALIGNED = 4 /* a member of a packed struct */ };
enum { UNKNOWN = -1 };

typedef struct Member {
    Name *name; /* NULL for an anonymous struct or union, and for padding bits */
    Type *type;
    int offset;
    struct Member *next;
} Member;

/* What all qualified versions of a struct, union or enum type share. */
typedef struct Record {
    int keyword, serial;
    Name *tag;
    Member *members;
    int size, alignment;
    int is_being_defined, has_const_member;
} Record;

struct Type {
    int kind, is_unsigned, qualifiers, depth;
    Type *base;                /* what is pointed to, held or returned */
    Type *pointer;             /* to this type, once made */
    Record *record;
    int bit_width, bit_offset; /* of a bit-field */
    int length, size;          /* of an array, or UNKNOWN */
    Symbol *size_variable;     /* holds the size of a variable-length array */
    Vector parameters;         /* Symbols */
    Vector other_names;        /* the tags and enumerators that are declared among the parameters */
    Node *parameter_sizes;     /* computes the sizes of the variable-length arrays that parameters point to */
    int has_prototype, is_variadic;
    int is_spelled_elsewhere;  /* a function type of an earlier declaration, whose parameters no body may use */
};

extern Type *void_type, *bool_type, *char_type, *int_type, *unsigned_type, *long_long_type;

Type *integer_type(int kind, int is_unsigned);
Type *derived_type(int kind, Type *base, char *at);
Type *copy_type(Type *type);
Type *pointer_to(Type *base);
Type *array_of(Type *element, int length, char *at);
Type *qualified(Type *type, int qualifiers);
Type *unqualified(Type *type);
Type *promoted(Type *type);
Type *common_type(Type *a, Type *b);
int is_integer(Type *type);
int is_scalar(Type *type);
int is_wide(Type *type);
int is_complete(Type *type);
int is_variably_modified(Type *type);
int size_of(Type *type);
int alignment_of(Type *type);
int value_bits(Type *type);
int compatible(Type *a, Type *b);
int compatible_unqualified(Type *a, Type *b);
void append_type(Buffer *buffer, Type *type);

/* symbols.c */

enum SymbolKind { S_LOCAL, S_STATIC /* a function, or an object in the data */, S_TYPEDEF, S_ENUMERATOR, S_TAG };

struct Symbol {
    int kind;
    Name *name;
    Type *type;
    char *at;
    int depth;                 /* of the innermost scope that binds it */
    int value;                 /* of an enumerator */
    /* S_LOCAL */
    int is_addressed, is_register;
    Operand *home;             /* its register or its place in the frame; for a variable-length array, its address */
    Symbol *outer_array;       /* the variable-length array in scope where this one is declared */
    /* S_STATIC */
    int serial;                /* nonzero without linkage, and then part of the label */
    int is_internal, is_defined, is_tentative, is_literal, is_not_only_inline;
    char *first_use;
    unsigned char *bytes;      /* the first `length` bytes of its value; the rest are zero */
    Symbol **addresses;        /* for each word of these, the symbol whose address is added to it */
    int length;
};

extern Vector static_symbols;
extern int scope_depth;

void enter_scope(void);
void leave_scope(void);
void bind(Symbol *symbol);
void list_tags_and_enumerators(Vector *found);
int is_in_this_scope(Symbol *symbol);
void declare(Symbol *symbol);
Symbol *new_symbol(int kind, Name *name, Type *type, char *at);
Symbol *new_static(Name *name, Type *type, char *at);
Symbol *declare_linked(Name *name, Type *type, int storage, char *at);
Symbol *runtime_function(char *name, char *at);
void add_member(Record *record, Member *member, char *at);
Member *find_member(Record *record, Name *name);

/* The tree. The comments give each kind's children: left, right, third. */

enum NodeKind {
    N_ADD, N_SUBTRACT, N_MULTIPLY, N_DIVIDE, N_REMAINDER, N_AND, N_OR, N_XOR, N_SHIFT_LEFT, N_SHIFT_RIGHT,
    N_EQUAL, N_NOT_EQUAL, N_LESS, N_GREATER_EQUAL, N_GREATER, N_LESS_EQUAL, /* each beside its opposite */
    N_LOGICAL_AND, N_LOGICAL_OR,
    N_NUMBER,
    N_ADDRESS,     /* of the symbol, plus the value */
    N_VARIABLE,
    N_DEREFERENCE, /* pointer */
    N_LOCATION,    /* a struct that is no lvalue, whose address this is */
    N_CAST,        /* operand */
    N_COMMA,       /* first, second */
    N_CONDITIONAL, /* condition, then, else: an expression or an if statement */
    N_ASSIGN,      /* target, value */
    N_UPDATE,      /* target as an N_ONCE, operand, the new value in terms of both */
    N_POSTFIX,     /* the same, but yielding the old value */
    N_ONCE,        /* an operand that is evaluated once, though the tree holds it twice */
    N_CALL,        /* function, the list of arguments */
    N_CLEAR,       /* address: zeroes as many bytes as the value says */
    N_MACHINE,     /* up to two operands of the instruction that the value names */
    N_VA_START,
    N_VA_ARG,      /* address of the va_list */
    N_BLOCK,       /* the list of statements, the expression that gives a statement expression its value */
    N_LOOP,        /* condition, body, step; the value says whether to test first */
    N_SWITCH,      /* selector, body, the first case; the label is the default */
    N_LABEL,       /* for a case: its lowest value, its highest, the next case up */
    N_GOTO,
    N_RETURN,      /* value */
    N_ALLOCATE     /* size: stack space for the symbol, a variable-length array */
};

struct Label {
    Instruction *instruction;
    Name *name;
    int is_defined;
    Symbol *array; /* the innermost variable-length array in scope */
};

struct Node {
    unsigned char kind, is_lvalue;
    int depth;
    Type *type;
    char *at;
    Node *left, *right, *third, *next;
    Wide value; /* extended to 64 bits as its type says */
    Symbol *symbol;
    Label *label;
    Operand *result; /* of an N_ONCE */
};

/* The parser. `token` is the next one to be read. */

typedef struct Specifiers {
    Type *type;
    int storage, is_inline;
} Specifiers;

typedef struct Declarator {
    Name *name;
    char *at;
    Type *type;
} Declarator;

/* The function being defined. */
typedef struct Function {
    Symbol *symbol;
    Type *type;
    Node *body;
    Symbol *array; /* the innermost variable-length array in scope */
    int has_arrays;
} Function;

extern Token *token;
extern Function *function;
extern Node *pending_sizes; /* computes the sizes of the variable-length array types just parsed */

Token *advance(void);
int looking_at(int code);
int accept(int code);
void expect(int code);
int is_identifier(Token *candidate);
Name *identifier(void);
void unexpected(char *wanted);

Node *number_literal(void);
Node *character_literal(void);
Node *string_literal(void);
Node *string_object(Buffer *bytes, Type *element, char *at);

int starts_type(Token *first);
int attributes(void);
void specifiers(Specifiers *result, int allows_storage);
void declarator(Type *base, Declarator *result);
Type *type_name(void);
Type *parameter_type(Type *type);
Node *after_pending_sizes(Node *node);

Node *expression(void);
Node *assignment_expression(void);
Node *constant_expression(void);
int int_constant(void);

extern int in_static_initializer;

void initialize_static(Symbol *symbol);
Node *initialize_local(Symbol *symbol);
Node *compound_literal(Type *type, char *at);

Node *compound_statement(int is_expression);
Node *function_body(void);

int starts_declaration(void);
void static_assertion(void);
Node *declaration(void);
void translation_unit(Token *tokens);

/* check.c: builds each expression from its operands, or says why it is invalid. */

Node *new_node(int kind, Type *type, Node *left, Node *right, char *at);
void set_third(Node *node, Node *third);
Node *make_number(Type *type, int value, char *at);
Node *make_variable(Symbol *symbol, char *at);
Node *make_size(Type *type, char *at);
Node *value_of(Node *node);
Node *condition_of(Node *node);
Node *integer_of(Node *node);
Node *converted(Node *node, Type *type);
Node *assignable(Node *node, Type *type);
Node *make_cast(Node *node, Type *type, char *at);
Node *make_address(Node *node, char *at);
Node *make_dereference(Node *pointer, char *at);
Node *make_part(Node *whole, int offset, Type *type, char *at);
Node *make_member(Node *whole, Name *name, char *at);
Node *make_binary(int kind, Node *left, Node *right, char *at);
Node *make_conditional(Node *condition, Node *then, Node *otherwise, char *at);
Node *make_comma(Node *first, Node *second, char *at);
Node *make_assignment(Node *target, Node *value, char *at);
Node *make_update(int kind, Node *target, Node *operand, char *at);
Node *make_call(Node *callee, Node *arguments, char *at);

/* fold.c */

Node *fold(Node *node);
Node *without_idle_casts(Node *node);
int is_idle_conversion(Type *from, Type *to);
int is_comparison(int kind);
int is_zero(Node *node);
void normalize(Wide *value, Type *type);

/* data.c */

int is_static_value(Node *value);
Node *known_value(Node *variable);
void reserve_bytes(Symbol *symbol, int length);
void clear_bytes(Symbol *symbol, int offset, int size);
void store_constant(Symbol *symbol, int offset, Type *type, Node *value);
void emit_data(void);
