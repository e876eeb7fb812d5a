/* A plain switch interpreter for the tensor computer, with the same results, faults and step budget. */

#include <stdint.h>
#include <string.h>

enum {
    ADD, SUB, MUL, DIV, AND, OR, XOR, NOT, SHL, SHR, SRA, MOV, LOAD_IMM, CMP, CMOV_Z, CMOV_N,
    JMP, JEQ, JNE, JLT, JGE, JLE, JGT, CALL, RET, PUSH, POP, RAM_LOAD, RAM_STORE,
    GPU_CMD, GPU_SYNC, IO_READ, IO_WRITE, HALT, NOP,
    DIVU, REM, REMU, MULH, MULHU, SLT, SLTU, JLTU, JGEU, LOAD8, LOAD8U, LOAD16, LOAD16U, STORE8, STORE16
};
enum { SP = 13, IMMEDIATE = 16, RAM_END = 0x4000000, SEGMENT_BITS = 16, FAULT = -1 };

typedef struct { uint8_t op, d, a, b; int32_t imm; } Instruction;

#define RESULT(value) exact = (int32_t)(value), r[i.d] = exact, carry = 0; break
#define DIVISOR if (!b) return FAULT
#define JUMP_IF(condition) if (condition) { if (a > length) return FAULT; pc = a; } break
#define CHECK(type) \
    uint32_t at = a + b; \
    if (at >= RAM_END || at + sizeof(type) > (uint64_t)ends[at >> SEGMENT_BITS] || at % sizeof(type)) return FAULT
#define LOAD(type) { CHECK(type); type value; memcpy(&value, ram + at, sizeof value); r[i.d] = value; break; }
#define STORE(type) { CHECK(type); type value = r[i.d]; memcpy(ram + at, &value, sizeof value); break; }
#define CHECK_STACK(at) if ((at) < stack_start || (at) >= stack_end || (at) % 4) return FAULT

/* Returns the number of instructions executed, or FAULT. `r` has a slot for each value of a selector. */
int64_t run(const Instruction *code, uint32_t length, uint32_t *r, uint8_t *ram, const int64_t *ends,
            uint32_t stack_start, uint32_t stack_end, int64_t budget) {
    uint32_t pc = 0, carry = 0;
    int64_t exact = 1, steps = 0;
    for (; pc < length && steps < budget; steps++) {
        Instruction i = code[pc++];
        r[IMMEDIATE] = i.imm;
        uint32_t a = r[i.a], b = r[i.b];
        switch (i.op) {
        case ADD: exact = (int64_t)(int32_t)a + (int32_t)b, carry = a + b < a, r[i.d] = a + b; break;
        case SUB: exact = (int64_t)(int32_t)a - (int32_t)b, carry = a < b, r[i.d] = a - b; break;
        case CMP: exact = (int64_t)(int32_t)a - (int32_t)b, carry = a < b; break;
        case MUL: RESULT(a * b);
        case DIV: DIVISOR; RESULT((int64_t)(int32_t)a / (int32_t)b);
        case AND: RESULT(a & b);
        case OR: RESULT(a | b);
        case XOR: RESULT(a ^ b);
        case NOT: RESULT(~a);
        case SHL: RESULT(a << (b & 31));
        case SHR: RESULT(a >> (b & 31));
        case SRA: RESULT((int32_t)a >> (b & 31));
        case MOV: case LOAD_IMM: r[i.d] = a; break;
        case CMOV_Z: r[i.d] = (int32_t)exact == 0 ? a : b; break;
        case CMOV_N: r[i.d] = exact < 0 ? a : b; break;
        case DIVU: DIVISOR; r[i.d] = a / b; break;
        case REM: DIVISOR; r[i.d] = (int64_t)(int32_t)a % (int32_t)b; break;
        case REMU: DIVISOR; r[i.d] = a % b; break;
        case MULH: r[i.d] = ((int64_t)(int32_t)a * (int32_t)b) >> 32; break;
        case MULHU: r[i.d] = ((uint64_t)a * b) >> 32; break;
        case SLT: r[i.d] = (int32_t)a < (int32_t)b; break;
        case SLTU: r[i.d] = a < b; break;
        case JMP: JUMP_IF(1);
        case JEQ: JUMP_IF((int32_t)exact == 0);
        case JNE: JUMP_IF((int32_t)exact != 0);
        case JLT: JUMP_IF(exact < 0 && (int32_t)exact != 0);
        case JGE: JUMP_IF(exact >= 0);
        case JLE: JUMP_IF(exact < 0 || (int32_t)exact == 0);
        case JGT: JUMP_IF(exact >= 0 && (int32_t)exact != 0);
        case JLTU: JUMP_IF(carry);
        case JGEU: JUMP_IF(!carry);
        case CALL: CHECK_STACK(r[SP]); memcpy(ram + r[SP], &pc, 4); r[SP] += 4; JUMP_IF(1);
        case PUSH: CHECK_STACK(r[SP]); memcpy(ram + r[SP], &a, 4); r[SP] += 4; break;
        case RET: CHECK_STACK(r[SP] - 4); r[SP] -= 4; memcpy(&a, ram + r[SP], 4); JUMP_IF(1);
        case POP: CHECK_STACK(r[SP] - 4); r[SP] -= 4; memcpy(&a, ram + r[SP], 4); r[i.d] = a; break;
        case RAM_LOAD: LOAD(uint32_t)
        case LOAD8: LOAD(int8_t)
        case LOAD8U: LOAD(uint8_t)
        case LOAD16: LOAD(int16_t)
        case LOAD16U: LOAD(uint16_t)
        case RAM_STORE: STORE(uint32_t)
        case STORE8: STORE(uint8_t)
        case STORE16: STORE(uint16_t)
        case HALT: pc = length; break;
        case NOP: break;
        default: return FAULT;
        }
    }
    return steps;
}
