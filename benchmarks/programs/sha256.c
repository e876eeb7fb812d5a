/* The SHA-256 of a million letters 'a', with its constants worked out from the primes. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define ROTATE(x, n) ((x) >> (n) | (x) << (32 - (n)))

static uint32_t constants[64], state[8];

/* The first 32 bits of the fraction of a prime's square or cube root, by bisection in 16-bit digits. */
static uint32_t root_fraction(unsigned prime, int degree) {
    uint64_t root = 0;
    for (uint64_t bit = 1ULL << 36; bit; bit >>= 1) {
        uint64_t power[8] = {1};
        for (int k = 0; k < degree; k++) {
            uint64_t carry = 0;
            for (int i = 0; i < 8; i++, carry >>= 16) power[i] = (carry += power[i] * (root | bit)) & 0xFFFF;
        }
        if (power[2 * degree] < prime) root |= bit;
    }
    return root;
}

static void compress(const uint8_t *block) {
    uint32_t w[64], a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
    for (int i = 0; i < 16; i++, block += 4)
        w[i] = (uint32_t)block[0] << 24 | block[1] << 16 | block[2] << 8 | block[3];
    for (int i = 16; i < 64; i++) {
        uint32_t x = w[i - 15], y = w[i - 2];
        w[i] = w[i - 16] + (ROTATE(x, 7) ^ ROTATE(x, 18) ^ x >> 3);
        w[i] += w[i - 7] + (ROTATE(y, 17) ^ ROTATE(y, 19) ^ y >> 10);
    }
    for (int i = 0; i < 64; i++) {
        uint32_t first = h + (ROTATE(e, 6) ^ ROTATE(e, 11) ^ ROTATE(e, 25)) + ((e & f) ^ (~e & g));
        first += constants[i] + w[i];
        uint32_t second = (ROTATE(a, 2) ^ ROTATE(a, 13) ^ ROTATE(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
    }
    uint32_t result[] = {a, b, c, d, e, f, g, h};
    for (int i = 0; i < 8; i++) state[i] += result[i];
}

int main(void) {
    enum { LENGTH = 1000000 };
    uint8_t block[64];
    for (unsigned n = 2, found = 0, divisor; found < 64; n++) {
        for (divisor = 2; n % divisor;) divisor++;
        if (divisor < n) continue;
        if (found < 8) state[found] = root_fraction(n, 2);
        constants[found++] = root_fraction(n, 3);
    }
    memset(block, 'a', sizeof block);
    for (int i = 0; i < LENGTH / 64; i++) compress(block);
    memset(block, 0, sizeof block);
    block[0] = 0x80;
    for (int i = 0; i < 4; i++) block[63 - i] = 8 * LENGTH >> 8 * i;
    compress(block);
    for (int i = 0; i < 8; i++) printf("%08x", state[i]);
    putchar('\n');
}
