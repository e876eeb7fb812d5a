/* The machine's instructions over unlimited registers, and the passes from the tree to assembly. */

enum Register {
    R0, R1, R2, R3, R4, FP = 11, R12, SP, R14, R15, REGISTERS,
    ARGUMENT_REGISTERS = 4,
    CALLEE_SAVED = 0x0FF0, CALLER_SAVED = 0xD00F, /* a bit for each register */
    UNASSIGNED = -1, SPILLED = -2
};

enum OperandKind {
    O_REGISTER,
    O_CONSTANT, /* the value, plus the symbol's address if there is one */
    O_FRAME,    /* the address that lies `value` bytes above SP as it was on entry */
    O_PAIR      /* 64 bits */
};

typedef struct Link {
    Instruction *instruction;
    struct Link *next;
} Link;

struct Operand {
    int kind, value;
    Symbol *symbol;
    Operand *low, *high;
    /* O_REGISTER */
    int assigned; /* a machine register, UNASSIGNED, or SPILLED to the place in the frame that the value gives */
    int is_variable, is_fixed;
    int reads, writes, weight;
    Link *occurrences;
    Operand *replacement; /* an earlier register that holds the same value */
};

/* These follow the order of MNEMONICS in the emitter. Those before OP_STORE8 only compute d from a and b. */
enum Op {
    OP_ADD, OP_SUB, OP_MUL, OP_DIV, OP_REM, OP_AND, OP_OR, OP_XOR, OP_SHL, OP_SRA, /* as in NodeKind */
    OP_SHR, OP_DIVU, OP_REMU, OP_MULHU, OP_SLT, OP_SLTU, OP_NOT, OP_MOV,
    OP_LOAD8, OP_LOAD8U, OP_LOAD16, OP_LOAD16U, OP_LOAD,
    OP_STORE8, OP_STORE16, OP_STORE, /* c goes to a + b */
    OP_PUSH, OP_IO_READ, OP_IO_WRITE, OP_GPU_CMD, OP_GPU_SYNC,
    OP_CALL,   /* a, with `count` words of arguments */
    OP_JEQ, OP_JNE, OP_JLT, OP_JGE, OP_JGT, OP_JLE, OP_JLTU, OP_JGEU, /* compare a with b; each beside its opposite */
    OP_JMP,
    OP_TABLE,  /* jumps to a, which is one of the targets */
    OP_RETURN, /* with `count` words of result */
    OP_HALT, OP_ENTRY, OP_LABEL
};

struct Instruction {
    int op, count;
    Operand *d, *a, *b, *c;
    Instruction *previous, *next;
    Instruction *target;
    Link *links;  /* a label's sources; a table's targets */
    Symbol *table;
    int weight;   /* how often it is guessed to run */
    int is_volatile;
    int mark;     /* the last walk that came here */
    int occupied; /* the machine registers that it writes, or that hold a value after it */
};

/* code.c */

extern Instruction *entry, *last;
extern Operand *machine_registers[REGISTERS];
extern Vector virtual_registers;
extern int frame_size, loop_depth, walk;

void start_code(void);
Link *link_to(Instruction *instruction, Link *next);
Operand *new_register(void);
Operand *constant(int value);
Operand *address_of(Symbol *symbol, int offset);
Operand *frame_address(int offset);
Operand *new_frame_space(int size);
Operand *pair(Operand *low, Operand *high);
Operand *new_registers(Type *type);
Operand *in_register(Operand *operand);
int is_number(Operand *operand);
int is_same(Operand *x, Operand *y);
Instruction *add_instruction(int op, Operand *d, Operand *a, Operand *b);
Instruction *new_label(void);
void place_label(Instruction *label);
void jump(Instruction *label);
void jump_if(int op, Operand *a, Operand *b, Instruction *label);
void move(Operand *to, Operand *from);
Operand *copied(Operand *operand);
Operand *compute(int op, Operand *a, Operand *b);
Operand *compute_with(int op, Operand *a, int b);
Operand *call(Operand *callee, Operand **words, int count, int result_words);
Operand *call_runtime(char *name, Operand *a, Operand *b, Operand *c, int result_words);
int falls_through(Instruction *instruction);

/* lower_wide.c */

Operand *wide_arithmetic(int kind, int is_unsigned, Operand *a, Operand *b);
void wide_jump_if(int op, Operand *a, Operand *b, Instruction *label);

/* lower_place.c */

/* Where an lvalue is: in registers, or at base + index. */
typedef struct Place {
    Type *type;
    Operand *registers, *base, *index;
} Place;

Operand *home_of(Symbol *symbol);
void find_place(Node *node, Place *place);
void place_at(Operand *address, Type *type, Place *place);
Operand *load(Place *place);
void store(Place *place, Operand *value);
void clear_memory(Operand *address, int size);

/* lower_expression.c */

extern char *lowering_at;

Operand *lower(Node *node);
Operand *number_operand(Wide *value, Type *type);
Operand *arithmetic(int kind, Type *type, Operand *a, Operand *b);
Operand *convert(Operand *value, Type *from, Type *to);
void compare_and_jump(int kind, Type *type, Operand *a, Operand *b, Instruction *label);
void branch(Node *condition, int sense, Instruction *label);
int words_in(Type *type);

/* lower_statement.c */

void lower_statement(Node *node);
Operand *first_variadic_argument(void);
void lower_function(void);

/* The remaining passes work on the function between `entry` and `last`. */

void unlink_instruction(Instruction *instruction);
void count_uses(Instruction *instruction, int change);
void optimize(void);
void reuse_results(void);
int allocate_registers(void);
void remove_idle_moves(void);
void emit_function(int used_registers);
void append_label(Buffer *buffer, Symbol *symbol);
