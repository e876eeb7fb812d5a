/* Builds a function's instructions, keeping to what the machine can encode: at most one constant in each. */

enum { LOOP_WEIGHT_BITS = 3, MAX_WEIGHTED_DEPTH = 5, MAX_FRAME_BYTES = 32 << 20 };

Instruction *entry, *last;
Operand *machine_registers[REGISTERS];
Vector virtual_registers;
int frame_size, loop_depth;
int walk; /* numbers each traversal that marks instructions */

static Operand *new_operand(int kind, int value) {
    Operand *operand = allocate_briefly(sizeof(Operand));
    operand->kind = kind;
    operand->value = value;
    return operand;
}

void start_code(void) {
    last = NULL;
    entry = add_instruction(OP_ENTRY, NULL, NULL, NULL);
    virtual_registers.count = frame_size = 0;
    for (int number = 0; number < REGISTERS; number++) {
        machine_registers[number] = new_operand(O_REGISTER, 0);
        machine_registers[number]->assigned = number;
        machine_registers[number]->is_fixed = 1;
    }
}

Link *link_to(Instruction *instruction, Link *next) {
    Link *link = allocate_briefly(sizeof(Link));
    link->instruction = instruction;
    link->next = next;
    return link;
}

Operand *new_register(void) {
    Operand *operand = new_operand(O_REGISTER, 0);
    operand->assigned = UNASSIGNED;
    push(&virtual_registers, operand);
    return operand;
}

Operand *constant(int value) { return new_operand(O_CONSTANT, value); }

Operand *address_of(Symbol *symbol, int offset) {
    Operand *operand = constant(offset);
    operand->symbol = symbol;
    return operand;
}

Operand *frame_address(int offset) { return new_operand(O_FRAME, offset); }

Operand *new_frame_space(int size) {
    Operand *address = frame_address(frame_size);
    frame_size += round_up(size, WORD);
    if (frame_size > MAX_FRAME_BYTES) fail(lowering_at, "local variables take more than %d bytes", MAX_FRAME_BYTES);
    return address;
}

Operand *pair(Operand *low, Operand *high) {
    Operand *operand = new_operand(O_PAIR, 0);
    operand->low = low;
    operand->high = high;
    return operand;
}

/* Enough for a value of this type. */
Operand *new_registers(Type *type) {
    Operand *low = new_register();
    return is_wide(type) ? pair(low, new_register()) : low;
}

int is_number(Operand *operand) { return operand->kind == O_CONSTANT && !operand->symbol; }

int is_same(Operand *x, Operand *y) {
    if (x == y || !x || !y) return x == y;
    return x->kind != O_REGISTER && x->kind == y->kind && x->value == y->value && x->symbol == y->symbol;
}

static void link_last(Instruction *instruction) {
    instruction->weight = 1 << LOOP_WEIGHT_BITS * (loop_depth < MAX_WEIGHTED_DEPTH ? loop_depth : MAX_WEIGHTED_DEPTH);
    instruction->previous = last;
    if (last) last->next = instruction;
    last = instruction;
}

Instruction *add_instruction(int op, Operand *d, Operand *a, Operand *b) {
    int reads_frame = op == OP_MOV || (op >= OP_LOAD8 && op <= OP_STORE && !b);
    if (b && b->kind == O_FRAME) b = in_register(b);
    if (a && (a->kind == O_FRAME ? !reads_frame : b && b->kind == O_CONSTANT)) a = in_register(a);
    Instruction *instruction = allocate_briefly(sizeof(Instruction));
    instruction->op = op;
    instruction->d = d;
    instruction->a = a;
    instruction->b = b;
    link_last(instruction);
    return instruction;
}

Instruction *new_label(void) {
    Instruction *label = allocate_briefly(sizeof(Instruction));
    label->op = OP_LABEL;
    return label;
}

void place_label(Instruction *label) { link_last(label); }

void jump(Instruction *label) { add_instruction(OP_JMP, NULL, NULL, NULL)->target = label; }

void jump_if(int op, Operand *a, Operand *b, Instruction *label) {
    if (!is_number(a) || !is_number(b)) {
        add_instruction(op, NULL, a, b)->target = label;
        return;
    }
    int x = a->value, y = b->value;
    int holds = op < OP_JLT ? x == y : op < OP_JGT ? x < y : op < OP_JLTU ? x > y : (unsigned)x < (unsigned)y;
    if (holds ^ ((op - OP_JEQ) & 1)) jump(label);
}

int falls_through(Instruction *instruction) { return instruction->op < OP_JMP || instruction->op > OP_HALT; }

void move(Operand *to, Operand *from) {
    if (to->kind != O_PAIR) {
        add_instruction(OP_MOV, to, from, NULL);
        return;
    }
    Operand *high = from->high == to->low ? copied(from->high) : from->high;
    move(to->low, from->low);
    move(to->high, high);
}

Operand *copied(Operand *operand) {
    Operand *copy = new_registers(operand->kind == O_PAIR ? long_long_type : int_type);
    move(copy, operand);
    return copy;
}

Operand *in_register(Operand *operand) { return operand->kind == O_REGISTER ? operand : copied(operand); }

/* What `a op number` is without an instruction, or NULL. Halves of 64-bit values are often constant. */
static Operand *simplified(int op, Operand *a, int number) {
    int is_shift = op == OP_SHL || op == OP_SHR || op == OP_SRA;
    if (!number && (op == OP_ADD || op == OP_SUB || op == OP_OR || op == OP_XOR || is_shift)) return a;
    if (!number && (op == OP_MUL || op == OP_MULHU || op == OP_AND || op == OP_SLTU)) return constant(0);
    if (number == 1 && (op == OP_MUL || op == OP_DIV || op == OP_DIVU)) return a;
    if (number == -1 && op == OP_AND) return a;
    if (a->kind != O_REGISTER && op == OP_ADD) {
        Operand *sum = new_operand(a->kind, (unsigned)a->value + number);
        sum->symbol = a->symbol;
        return sum;
    }
    if (!is_number(a)) return NULL;
    unsigned value = a->value;
    int count = number & (WORD_BITS - 1);
    if (is_shift)
        return constant(op == OP_SHL ? value << count : op == OP_SHR ? value >> count : (unsigned)(a->value >> count));
    return op == OP_AND ? constant(value & number) : NULL;
}

Operand *compute(int op, Operand *a, Operand *b) {
    int commutes = op == OP_ADD || op == OP_MUL || op == OP_MULHU || (op >= OP_AND && op <= OP_XOR);
    if (commutes && is_number(a) && !is_number(b)) return compute(op, b, a);
    if (b && is_number(b)) {
        Operand *known = simplified(op, a, b->value);
        if (known) return known;
        if (op == OP_XOR && b->value == -1) return compute(OP_NOT, a, NULL);
    }
    Operand *result = new_register();
    add_instruction(op, result, a, b);
    return result;
}

Operand *compute_with(int op, Operand *a, int b) { return compute(op, a, constant(b)); }

/* The first four words go in R0 to R3. The rest are pushed, the last first, and the caller takes them off again. */
Operand *call(Operand *callee, Operand **words, int count, int result_words) {
    for (int i = count - 1; i >= ARGUMENT_REGISTERS; i--) add_instruction(OP_PUSH, NULL, words[i], NULL);
    for (int i = 0; i < count && i < ARGUMENT_REGISTERS; i++) move(machine_registers[i], words[i]);
    add_instruction(OP_CALL, NULL, callee, NULL)->count = count;
    Operand *low = result_words ? copied(machine_registers[R0]) : NULL;
    return result_words == 2 ? pair(low, copied(machine_registers[R1])) : low;
}

static int add_words(Operand **words, int count, Operand *value) {
    if (!value) return count;
    if (value->kind == O_PAIR) words[count++] = value->low;
    words[count] = value->kind == O_PAIR ? value->high : value;
    return count + 1;
}

Operand *call_runtime(char *name, Operand *a, Operand *b, Operand *c, int result_words) {
    Operand *words[ARGUMENT_REGISTERS];
    int count = add_words(words, add_words(words, add_words(words, 0, a), b), c);
    return call(address_of(runtime_function(name, lowering_at), 0), words, count, result_words);
}
