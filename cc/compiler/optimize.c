/* Cleans up jumps, drops what is unreachable or unused, and merges moves into their neighbours. Each step is linear. */

enum { MAX_JUMP_CHAIN = 16, JUMP_ROUNDS = 2 };

static Vector worklist;

void unlink_instruction(Instruction *instruction) {
    instruction->previous->next = instruction->next;
    if (instruction->next) instruction->next->previous = instruction->previous;
    else last = instruction->previous;
}

/* Points each label at the last of the labels beside it, which will stand for them all. */
static void merge_labels(void) {
    for (Instruction *each = last; each; each = each->previous)
        if (each->op == OP_LABEL) {
            each->target = each->next && each->next->op == OP_LABEL ? each->next->target : each;
            each->links = NULL;
        }
}

/* Where a jump to this label ends up. */
static Instruction *destination(Instruction *label) {
    for (int hops = 0;; hops++) {
        if (!label->target) fail(function->symbol->at, "a jump in this function enters a statement expression");
        label = label->target;
        if (hops == MAX_JUMP_CHAIN || !label->next || label->next->op != OP_JMP) return label;
        label = label->next->target;
    }
}

static Instruction *reach(Instruction *label, Instruction *source) {
    label = destination(label);
    if (!label->links) push(&worklist, label);
    label->links = link_to(source, label->links);
    return label;
}

/* Also gives each label the list of its sources, and drops the labels that have none. */
static void remove_unreachable(void) {
    merge_labels();
    walk++;
    push(&worklist, entry);
    while (worklist.count) {
        for (Instruction *each = worklist.items[--worklist.count]; each && each->mark != walk; each = each->next) {
            each->mark = walk;
            if (each->op >= OP_JEQ && each->op <= OP_JMP) each->target = reach(each->target, each);
            if (each->op == OP_TABLE)
                for (Link *link = each->links; link; link = link->next)
                    link->instruction = reach(link->instruction, each);
            if (!falls_through(each)) break;
        }
    }
    for (Instruction *each = entry; each; each = each->next)
        if (each->mark != walk || (each->op == OP_LABEL && !each->links)) unlink_instruction(each);
}

static void shorten_jumps(void) {
    for (Instruction *each = last; each; each = each->previous) {
        Instruction *next = each->next;
        if (each->op < OP_JEQ || each->op > OP_JMP || !next) continue;
        if (each->target == next) {
            unlink_instruction(each);
        } else if (each->op != OP_JMP && next->op == OP_JMP && each->target == next->next) {
            each->op = OP_JEQ + ((each->op - OP_JEQ) ^ 1);
            each->target = next->target;
            unlink_instruction(next);
        }
    }
}

void count_uses(Instruction *instruction, int change) {
    if (instruction->a) instruction->a->reads += change;
    if (instruction->b) instruction->b->reads += change;
    if (instruction->c) instruction->c->reads += change;
    if (instruction->d) instruction->d->writes += change;
}

static void remove_unused(void) {
    for (Instruction *each = entry; each; each = each->next) count_uses(each, 1);
    for (Instruction *each = last; each; each = each->previous) {
        if (each->op >= OP_STORE8 || each->is_volatile) continue;
        if ((each->d->reads || each->d->is_fixed) && (each->op != OP_MOV || each->d != each->a)) continue;
        count_uses(each, -1);
        unlink_instruction(each);
    }
}

static int is_fleeting(Operand *operand) {
    return operand && operand->kind == O_REGISTER && !operand->is_fixed && operand->reads == 1 && operand->writes == 1;
}

static int mentions(Instruction *instruction, Operand *operand) {
    return instruction->d == operand || instruction->a == operand || instruction->b == operand ||
           instruction->c == operand;
}

/* `t = x; x = x + 1; load or store through t` becomes `load or store through x; x = x + 1`. */
static void sink_increment(Instruction *copy) {
    Instruction *step = copy->next, *use = step ? step->next : NULL;
    Operand *old = copy->d, *variable = copy->a;
    if (!use || step->op > OP_SUB || step->d != variable || step->a != variable || !is_number(step->b)) return;
    if (use->op > OP_STORE || use->a != old || mentions(use, variable)) return;
    use->a = variable;
    unlink_instruction(copy);
    unlink_instruction(step);
    step->previous = use;
    step->next = use->next;
    use->next = use->next->previous = step;
}

static void merge_moves(void) {
    for (Instruction *each = entry; each; each = each->next) {
        if (each->op != OP_MOV || !is_fleeting(each->a) || each->previous->d != each->a) continue;
        each->previous->d = each->d;
        unlink_instruction(each);
    }
    for (Instruction *each = entry; each; each = each->next)
        if (each->op == OP_MOV && is_fleeting(each->d)) sink_increment(each);
}

void optimize(void) {
    for (int round = 0; round < JUMP_ROUNDS; round++) {
        remove_unreachable();
        if (!round) remove_unused();
        shorten_jumps();
    }
    remove_unreachable();
    reuse_results();
    merge_moves();
}

/* Drops the moves that allocation has left idle, and the jumps that led around them. */
void remove_idle_moves(void) {
    for (Instruction *each = entry; each; each = each->next) {
        if (each->op != OP_MOV || each->a->kind != O_REGISTER) continue;
        if (each->a->assigned == each->d->assigned && each->d->assigned != SPILLED) unlink_instruction(each);
    }
    remove_unreachable();
    shorten_jumps();
    remove_unreachable();
}
