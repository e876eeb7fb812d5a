/* Reuses what a recent instruction has already computed or loaded. Only the straight path since the last label or call
 * is looked at, so the earlier result is sure to be there, and never has to outlive a call. */

enum { RECENT = 12 };

static Instruction *recent[RECENT]; /* NULL where the result is out of date */
static int recent_count;

static int is_temporary(Operand *operand) {
    return operand->writes == 1 && !operand->is_variable && !operand->is_fixed;
}

static Operand *replaced(Operand *operand) { return operand && operand->replacement ? operand->replacement : operand; }

static Instruction *same_computation(Instruction *instruction) {
    for (int i = 0; i < RECENT && i < recent_count; i++) {
        Instruction *each = recent[i];
        if (each && each->op == instruction->op && is_same(each->a, instruction->a) && is_same(each->b, instruction->b))
            return each;
    }
    return NULL;
}

/* Forgets the results that depend on what an instruction changes. */
static void outdate(Instruction *change) {
    int changes_memory = change->is_volatile || (change->op >= OP_STORE8 && change->op < OP_JEQ);
    if (change->op == OP_LABEL || change->op == OP_CALL) recent_count = 0;
    if (!changes_memory && !change->d) return;
    for (int i = 0; i < RECENT && i < recent_count; i++) {
        Instruction *each = recent[i];
        if (!each) continue;
        if ((changes_memory && each->op >= OP_LOAD8) || (change->d && (each->a == change->d || each->b == change->d)))
            recent[i] = NULL;
    }
}

void reuse_results(void) {
    recent_count = 0;
    for (Instruction *each = entry; each; each = each->next) {
        count_uses(each, -1);
        each->a = replaced(each->a);
        each->b = replaced(each->b);
        each->c = replaced(each->c);
        count_uses(each, 1);
        int is_copy = each->op == OP_MOV && each->a->kind == O_REGISTER;
        if (each->op >= OP_STORE8 || each->is_volatile || is_copy || !is_temporary(each->d)) {
            outdate(each);
            continue;
        }
        Instruction *earlier = same_computation(each);
        if (earlier) {
            each->d->replacement = earlier->d;
            count_uses(each, -1);
            unlink_instruction(each);
        } else {
            recent[recent_count++ % RECENT] = each;
        }
    }
}
