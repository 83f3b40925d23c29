// What each generated program works on. All floats hold small whole numbers, so
// that no sum depends on its order.

#include <stddef.h>
#include <stdio.h>

typedef unsigned long long U;

enum { SIDE = 48, CELLS = 3 * SIDE * SIDE };

typedef struct {
  unsigned char tag;
  float x;
  unsigned y;
  double z;
} Record;

typedef struct {
  int m, n;
  unsigned *p;
  const double *q;
} Holder;

static unsigned words[2 * CELLS];
static double reals[2 * CELLS];
static float grid[SIDE][SIDE], fixed[SIDE][SIDE];
static unsigned char bytes[CELLS];
static U wides[CELLS], bins[8];
static short shorts[CELLS];
static Record records[CELLS];
static int places[SIDE];
static unsigned *rows[SIDE];
static int gi, gm, gn;
static unsigned gt, counts[8];
static U total;
static double mass;

static inline U mix(U a, U b) { return a > b ? a - b : a * 3 + b; }
static inline void split(U a, unsigned *low) { *low = (unsigned)a & 1023; }
__attribute__((noinline)) static U far(U a) { return a ^ (a >> 3); }
__attribute__((noinline)) static void put(U a, unsigned *low) { *low = a % 99; }

// Where `overlap` is 0, no two of the arrays do, and rows are `w` apart.
#define PROGRAM(name)                                                          \
  __attribute__((noinline)) static U name(                                     \
      int m, int n, int w, int step, unsigned *a, const unsigned *b,           \
      double *x, const double *y, Holder *h, int overlap)

typedef U Program(int, int, int, int, unsigned *, const unsigned *, double *,
                  const double *, Holder *, int);

static U hash(U sum, const void *data, size_t size) {
  for (size_t at = 0; at < size; at += 4) {
    unsigned word = 0;
    __builtin_memcpy(&word, (const char *)data + at, 4);
    sum = sum * 1000003 + word;
  }
  return sum;
}

static void reset(void) {
  for (unsigned at = 0; at < 2 * CELLS; at++) {
    words[at] = at * 2654435761U >> 7;
    reals[at] = words[at] % 61;
  }
  for (unsigned at = 0; at < CELLS; at++) {
    bytes[at] = words[at] >> 3;
    wides[at] = at * 0x9E3779B97F4A7C15;
    shorts[at] = (short)((int)(at % 301) - 150);
    records[at].tag = at % 7;
    records[at].x = (float)(at % 13);
    records[at].y = at;
    records[at].z = at % 17;
  }
  for (size_t at = 0; at < SIDE; at++) {
    for (size_t column = 0; column < SIDE; column++)
      grid[at][column] = fixed[column][at] = (float)((at * 5 + column) % 23);
    places[at] = (int)(at * 29 % 41) - 3;
    rows[at] = words + CELLS / 2 + at * 7 % SIDE * SIDE;
    counts[at % 8] = bins[at % 8] = at % 8;
  }
  gi = 0;
  gt = 5;
  total = 1;
  mass = 2;
}

static void run(Program *program) {
  static const int sizes[][2] = {{37, 35}, {0, 5}, {3, 0}, {1, 1}, {9, 40}};
  for (int size = 0; size < 5; size++)
    for (int overlap = 0; overlap < (size % 4 ? 1 : 3); overlap++) {
      reset();
      gm = sizes[size][0];
      gn = sizes[size][1];
      const int apart = overlap == 1 ? 1 - size : CELLS;
      unsigned *a = words + 8;
      double *x = reals + 8;
      Holder holder = {gm, gn, a, x + apart};
      U sum = program(gm, gn, overlap == 2 ? 7 : SIDE - 3, 1 + size % 3, a,
                      a + apart, x, x + apart, &holder, overlap);
      sum = hash(hash(sum, words, sizeof words), reals, sizeof reals);
      sum = hash(hash(sum, grid, sizeof grid), bytes, sizeof bytes);
      sum = hash(hash(sum, wides, sizeof wides), records, sizeof records);
      sum = hash(hash(sum, bins, sizeof bins), counts, sizeof counts);
      printf("%llx %llx %g\n", sum, total, mass);
    }
}
