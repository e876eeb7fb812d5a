/* Prints a function as assembly, adding its prologue and epilogue and the loads and stores of spilled registers. */

/* In the order of enum Op. */
static char *MNEMONICS[] = {
    "ADD", "SUB", "MUL", "DIV", "REM", "AND", "OR", "XOR", "SHL", "SRA",
    "SHR", "DIVU", "REMU", "MULHU", "SLT", "SLTU", "NOT", "MOV",
    "LOAD8", "LOAD8U", "LOAD16", "LOAD16U", "RAM_LOAD", "STORE8", "STORE16", "RAM_STORE",
    "PUSH", "IO_READ", "IO_WRITE", "GPU_CMD", "GPU_SYNC", "CALL",
    "JEQ", "JNE", "JLT", "JGE", "JGT", "JLE", "JLTU", "JGEU", "JMP", "JMP", "RET", "HALT"};

enum { MAX_REPEATED_EPILOGUE = 2 };

static int saved_registers, saved_bytes;
static int pushed_bytes; /* of arguments, for the call being made */
static int label_count;  /* in this unit */

/* C names get an underscore, so that none is a register's, and private ones get the unit's name. */
void append_label(Buffer *buffer, Symbol *symbol) {
    append_byte(buffer, '_');
    for (char *c = symbol->name->text; *c; c++) {
        if (*c == '$' || *c & 0x80) append(buffer, "$%x", *c & 0xFF);
        else append_byte(buffer, *c);
    }
    if (symbol->is_internal) append(buffer, ".%s", unit_name);
    if (symbol->serial) append(buffer, ".%d", symbol->serial);
}

static void print_target(char *before, Instruction *label, char *after) {
    if (!label->count) label->count = ++label_count;
    print("%s.L%s.%d%s", before, unit_name, label->count, after);
}

static void print_frame_address(int offset) {
    offset -= frame_size + saved_bytes;
    if (function->has_arrays) print("FP, %d\n", offset);
    else print("SP, %d\n", offset - pushed_bytes);
}

static void print_operand(char *before, Operand *operand) {
    if (!operand) return;
    if (operand->kind == O_REGISTER) {
        if (operand->assigned == SP) print("%sSP", before);
        else print("%sR%d", before, operand->assigned);
    } else if (!operand->symbol) {
        print("%s%d", before, operand->value);
    } else {
        print("%s%L", before, operand->symbol);
        if (operand->value) print(operand->value > 0 ? "+%d" : "%d", operand->value);
    }
}

static void print_instruction(char *mnemonic, Operand *d, Operand *a, Operand *b) {
    print("    %s", mnemonic);
    print_operand(" ", d);
    if (a && a->kind == O_FRAME) {
        print(", ");
        print_frame_address(a->value);
        return;
    }
    print_operand(d ? ", " : " ", a);
    print_operand(", ", b);
    print("\n");
}

static int is_spilled(Operand *operand) {
    return operand && operand->kind == O_REGISTER && operand->assigned == SPILLED;
}

static Operand *reloaded(Operand *operand, Operand *into) {
    if (!is_spilled(operand)) return operand;
    print_instruction(MNEMONICS[OP_LOAD], into, frame_address(operand->value), NULL);
    return into;
}

static void print_move(Operand *d, Operand *a) {
    if (a->kind == O_REGISTER && a->assigned == d->assigned) return;
    print_instruction(a->kind == O_FRAME ? "ADD" : a->kind == O_CONSTANT ? "LOAD_IMM" : "MOV", d, a, NULL);
}

/* Whether the instruction before a conditional jump leaves the flags that its comparison would. */
static int has_flags(Instruction *jump) {
    Instruction *before = jump->previous;
    if (before->op >= OP_JEQ && before->op < OP_JMP) return is_same(before->a, jump->a) && is_same(before->b, jump->b);
    int sets_zero_flag = (before->op <= OP_SHR && before->op != OP_REM) || before->op == OP_NOT;
    return sets_zero_flag && jump->op <= OP_JNE && before->d == jump->a && is_number(jump->b) && !jump->b->value;
}

static void print_operation(Instruction *instruction) {
    Operand *first = machine_registers[R14], *second = machine_registers[R15];
    Operand *d = is_spilled(instruction->d) ? first : instruction->d;
    int op = instruction->op;
    Operand *a = reloaded(instruction->a, op == OP_MOV ? d : first), *b = reloaded(instruction->b, second);
    if (op == OP_MOV) {
        if (is_spilled(instruction->d) && a->kind == O_REGISTER) d = a;
        print_move(d, a);
    } else if (op >= OP_JEQ && op <= OP_JMP) {
        if (op != OP_JMP && !has_flags(instruction)) print_instruction("CMP", NULL, a, b);
        print("    %s", MNEMONICS[op]);
        print_target(" ", instruction->target, "\n");
    } else if (is_spilled(instruction->c) && is_spilled(instruction->b)) {
        print_instruction("ADD", first, a, b);
        print_instruction(MNEMONICS[op], reloaded(instruction->c, second), first, NULL);
    } else {
        print_instruction(MNEMONICS[op], instruction->c ? reloaded(instruction->c, second) : d, a, b);
    }
    if (is_spilled(instruction->d))
        print_instruction(MNEMONICS[OP_STORE], d, frame_address(instruction->d->value), NULL);
    if (op == OP_PUSH) pushed_bytes += WORD;
    if (op == OP_CALL && pushed_bytes) {
        print("    SUB SP, SP, %d\n", pushed_bytes);
        pushed_bytes = 0;
    }
}

static void start_object(Symbol *symbol, int size) {
    print(";@ object %L %d\n.data\n.align %d\n%L:\n", symbol, size, WORD, symbol);
}

static void start_function(Symbol *symbol, Type *type) {
    print(";@ function %L %T", symbol, type->base);
    for (int i = 0; i < type->parameters.count; i++) {
        Symbol *each = type->parameters.items[i];
        print("; %T %s", each->type, each->name ? each->name->text : "_");
    }
    print("\n.text\n%L:\n", symbol);
}

static void print_table(Instruction *instruction) {
    int size = 0;
    for (Link *link = instruction->links; link; link = link->next) size += WORD;
    start_object(instruction->table, size);
    for (Link *link = instruction->links; link; link = link->next) print_target("    .word ", link->instruction, "\n");
}

static void print_prologue(void) {
    saved_bytes = 0;
    if (frame_size) print("    ADD SP, SP, %d\n", frame_size);
    for (int number = 0; number < REGISTERS; number++) {
        if (!(saved_registers >> number & 1)) continue;
        print("    PUSH R%d\n", number);
        saved_bytes += WORD;
    }
    if (function->has_arrays) print("    MOV FP, SP\n");
}

static void print_epilogue(void) {
    if (function->has_arrays) print("    MOV SP, FP\n");
    for (int number = REGISTERS; number--;)
        if (saved_registers >> number & 1) print("    POP R%d\n", number);
    if (frame_size) print("    SUB SP, SP, %d\n", frame_size);
    print("    RET\n");
}

void emit_function(int used_registers) {
    Instruction *exit = new_label(), *final_return = last;
    while (final_return && final_return->op != OP_RETURN) final_return = final_return->previous;
    saved_registers = used_registers & CALLEE_SAVED;
    start_function(function->symbol, function->type);
    print_prologue();
    int repeats_epilogue = saved_bytes / WORD + (frame_size > 0) <= MAX_REPEATED_EPILOGUE;
    for (Instruction *each = entry->next; each; each = each->next) {
        if (each->op == OP_LABEL) {
            print_target("", each, ":\n");
        } else if (each->op != OP_RETURN) {
            print_operation(each);
        } else if (repeats_epilogue || each == final_return) {
            if (exit->count) print_target("", exit, ":\n");
            print_epilogue();
        } else {
            print_target("    JMP ", exit, "\n");
        }
    }
    for (Instruction *each = entry; each; each = each->next)
        if (each->op == OP_TABLE) print_table(each);
}
