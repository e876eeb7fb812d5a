/* The register allocator. Each instruction records which machine registers are occupied after it. A virtual register's
 * exact live range is found by walking back from its reads, and it takes a register that is free all along that range.
 *
 * The first attempt uses every register, and serves variables first, so that temporaries adapt to them. If something
 * does not fit, the second keeps two registers back for reloading spills, and serves temporaries first. */

enum {
    RELOAD_REGISTERS = 1 << R14 | 1 << R15,
    FRUITLESS_STEPS = 32, /* per instruction; once walks that end in a spill have used these, long ranges just spill */
    SHORT_RANGE = 64
};

static int PREFERENCE[] = {0, 1, 2, 3, 12, 14, 15, 4, 5, 6, 7, 8, 9, 10, 11};

static Vector range;            /* the instructions that write the register in hand, or after which it is live */
static int available, conflicts; /* a bit for each machine register */
static int fruitless_budget, used;

static void note_occurrence(Operand *operand, Instruction *instruction) {
    if (!operand || operand->kind != O_REGISTER) return;
    operand->occurrences = link_to(instruction, operand->occurrences);
    if (operand->weight < LARGEST_INT - instruction->weight) operand->weight += instruction->weight;
}

static int reads_in_passing(Instruction *instruction) {
    if (instruction->op != OP_CALL && instruction->op != OP_RETURN && instruction->op != OP_HALT) return 0;
    return instruction->count < ARGUMENT_REGISTERS ? instruction->count : ARGUMENT_REGISTERS;
}

static void find_occurrences(void) {
    fruitless_budget = 0;
    for (Instruction *each = entry; each; each = each->next) {
        note_occurrence(each->d, each);
        note_occurrence(each->a, each);
        note_occurrence(each->b, each);
        note_occurrence(each->c, each);
        for (int i = reads_in_passing(each); i--;) note_occurrence(machine_registers[i], each);
        fruitless_budget += FRUITLESS_STEPS;
    }
}

static void include_in_range(Instruction *instruction) {
    if (instruction->mark == walk) return;
    instruction->mark = walk;
    conflicts |= instruction->occupied;
    push(&range, instruction);
}

static void include_predecessors(Instruction *instruction) {
    if (instruction->previous && falls_through(instruction->previous)) include_in_range(instruction->previous);
    if (instruction->op == OP_LABEL)
        for (Link *link = instruction->links; link; link = link->next) include_in_range(link->instruction);
}

/* Finds `range` and its `conflicts`. Gives up once none of the `wanted` registers is free, and then returns 0. */
static int find_range(Operand *operand, int wanted) {
    walk++;
    range.count = conflicts = 0;
    for (Link *link = operand->occurrences; link; link = link->next) {
        Instruction *each = link->instruction;
        int is_passed = operand->is_fixed && operand->assigned < reads_in_passing(each);
        if (each->a == operand || each->b == operand || each->c == operand || is_passed) include_predecessors(each);
        if (each->d == operand) include_in_range(each);
    }
    for (int i = 0; i < range.count && (operand->is_fixed || wanted & ~conflicts); i++) {
        Instruction *each = range.items[i];
        if (i > SHORT_RANGE && fruitless_budget < 0 && !operand->is_fixed) return 0;
        if (each->d != operand && !(operand->is_fixed && each->op == OP_CALL)) include_predecessors(each);
    }
    return wanted & ~conflicts;
}

static void occupy(Operand *operand, int number) {
    operand->assigned = number;
    used |= 1 << number;
    for (int i = 0; i < range.count; i++) ((Instruction *)range.items[i])->occupied |= 1 << number;
}

/* Of the registers in `free`, the one that would save the most frequent move to or from this operand. */
static int hinted(Operand *operand, int free) {
    int best = UNASSIGNED, best_weight = 0;
    for (Link *link = operand->occurrences; link; link = link->next) {
        Instruction *each = link->instruction;
        if (each->op != OP_MOV || each->weight < best_weight) continue;
        Operand *other = each->d == operand ? each->a : each->d;
        if (other->kind != O_REGISTER || other->assigned < 0 || !(free >> other->assigned & 1)) continue;
        best = other->assigned;
        best_weight = each->weight;
    }
    return best;
}

/* Says whether the operand has a register now. */
static int assign_register(Operand *operand, int needs_hint) {
    if (!operand->occurrences || operand->assigned != UNASSIGNED) return 1;
    if (needs_hint && hinted(operand, available) == UNASSIGNED) return 0;
    int free = find_range(operand, available), number = hinted(operand, free);
    if (!free || (needs_hint && number == UNASSIGNED)) {
        fruitless_budget -= range.count;
        return 0;
    }
    for (int i = 0; number == UNASSIGNED; i++)
        if (free >> PREFERENCE[i] & 1) number = PREFERENCE[i];
    occupy(operand, number);
    return 1;
}

static void start_attempt(int withheld) {
    used = function->has_arrays << FP;
    available = (CALLER_SAVED | CALLEE_SAVED) & ~withheld & ~used;
    for (Instruction *each = entry; each; each = each->next) each->occupied = each->op == OP_CALL ? CALLER_SAVED : 0;
    for (int i = 0; i < virtual_registers.count; i++) ((Operand *)virtual_registers.items[i])->assigned = UNASSIGNED;
    for (int number = 0; number < ARGUMENT_REGISTERS; number++) {
        find_range(machine_registers[number], 0);
        occupy(machine_registers[number], number);
    }
}

static int is_more_urgent(void *first, void *second) {
    Operand *a = first, *b = second;
    return a->is_variable != b->is_variable ? a->is_variable : a->is_variable && a->weight > b->weight;
}

static int everything_fits(void) {
    start_attempt(0);
    for (int i = 0; i < virtual_registers.count; i++) assign_register(virtual_registers.items[i], 1);
    for (int i = 0; i < virtual_registers.count; i++)
        if (!assign_register(virtual_registers.items[i], 0)) return 0;
    return 1;
}

static void assign_or_spill(int is_variable) {
    for (int i = 0; i < virtual_registers.count; i++) {
        Operand *each = virtual_registers.items[i];
        if (each->is_variable != is_variable || assign_register(each, 0)) continue;
        each->assigned = SPILLED;
        each->value = new_frame_space(WORD)->value;
    }
}

/* Returns the machine registers that the function uses. */
int allocate_registers(void) {
    find_occurrences();
    sort(&virtual_registers, is_more_urgent);
    if (everything_fits()) return used;
    start_attempt(RELOAD_REGISTERS);
    assign_or_spill(0);
    assign_or_spill(1);
    return used;
}
