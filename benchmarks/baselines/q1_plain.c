/* The three passes of Protocol A, written plainly: the speed baseline for attribution.
 *
 *   gcc -O3 -march=native -ffast-math q1_plain.c -o q1_plain -lm
 *   ./q1_plain sat_model.bin enwik_head.bin
 *
 * With -fopenmp, threads share the positions.
 * Prints the milliseconds taken, then the mean number of active patterns at each threshold. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { H = 128, BYTES = 256, N = 1024, DEPTH = 50, TAUS = 5 };

static struct { float Wx[H][BYTES], Wh[H][H], bh[H], Wy[BYTES][H], by[BYTES]; } m;
static unsigned char x[N];
static float h[N][H], P[N][BYTES], ax[BYTES * H], ah[H * H], ay[H];
#pragma omp threadprivate(ax, ah, ay)
static const float tau[TAUS] = {1e-4f, 1e-3f, 1e-2f, 0.1f, 1};

static int load(const char *path, void *to, size_t size) {
    FILE *f = fopen(path, "rb");
    return f && fread(to, size, 1, f) == 1 && fclose(f) == 0;
}

static void forward(int t) {
    for (int j = 0; j < H; j++) {
        float z = m.bh[j] + m.Wx[j][x[t]];
        if (t) for (int k = 0; k < H; k++) z += m.Wh[j][k] * h[t - 1][k];
        h[t][j] = tanhf(z);
    }
    float total = 0;
    for (int o = 0; o < BYTES; o++) {
        float z = m.by[o];
        for (int j = 0; j < H; j++) z += m.Wy[o][j] * h[t][j];
        total += P[t][o] = expf(z);
    }
    for (int o = 0; o < BYTES; o++) P[t][o] /= total;
}

static void attribute(int t) {
    float g[H], next[H];
    memset(ax, 0, sizeof ax);
    memset(ah, 0, sizeof ah);
    memcpy(g, m.Wy[x[t + 1]], sizeof g);
    for (int o = 0; o < BYTES; o++)
        for (int j = 0; j < H; j++) g[j] -= P[t][o] * m.Wy[o][j];
    for (int j = 0; j < H; j++) ay[j] = fabsf(g[j]);
    for (int d = 1; d <= DEPTH && d <= t; d++) {
        memset(next, 0, sizeof next);
        for (int k = 0; k < H; k++) {
            float gated = (1 - h[t - d + 1][k] * h[t - d + 1][k]) * g[k];
            for (int j = 0; j < H; j++) {
                float flow = m.Wh[k][j] * gated;
                next[j] += flow;
                ah[k * H + j] = fmaxf(ah[k * H + j], fabsf(flow));
            }
        }
        memcpy(g, next, sizeof g);
        int b = x[t - d];
        for (int j = 0; j < H; j++) ax[b * H + j] = fmaxf(ax[b * H + j], fabsf(m.Wx[j][b] * g[j]));
    }
}

static int above(const float *scores, int n, float threshold) {
    int count = 0;
    for (int i = 0; i < n; i++) count += scores[i] > threshold;
    return count;
}

int main(int argc, char **argv) {
    if (argc != 3 || !load(argv[1], &m, sizeof m) || !load(argv[2], x, sizeof x)) {
        fputs("usage: q1_plain MODEL DATA\n", stderr);
        return 2;
    }
    struct timespec start, end;
    double active[TAUS] = {0};
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int t = 0; t < N; t++) forward(t);
#pragma omp parallel for schedule(dynamic, 8) reduction(+ : active)
    for (int t = 0; t < N - 1; t++) {
        attribute(t);
        for (int q = 0; q < TAUS; q++)
            active[q] += above(ax, BYTES * H, tau[q]) + above(ah, H * H, tau[q]) + above(ay, H, tau[q]);
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%.1f", (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6);
    for (int q = 0; q < TAUS; q++) printf(" %.1f", active[q] / (N - 1));
    puts("");
}
