// What each generated region works on. No sum of its numbers is exact, so each
// change of order shows.

#include <stdio.h>

enum { SIDE = 44 * SCALE };

#define PROGRAM(name)                                                          \
  __attribute__((noinline)) static void name(                                  \
      long m, long n, long w, double (*a)[w], double (*b)[w], double (*c)[w],  \
      double *x, double *y)

typedef void Region(long, long, long w, double (*)[w], double (*)[w],
                    double (*)[w], double *, double *);

// The last two sizes have arrays that overlap.
static void run(Region *region) {
  static const long sizes[][2] = {{37, 41}, {24, 24}, {0, 21}, {3, 40},
                                  {33, 2},  {22, 27}, {29, 21}};
  static double pool[5][SIDE][SIDE];
  for (int size = 0; size < 7; size++) {
    double *all = &pool[0][0][0];
    for (unsigned at = 0; at < 5 * SIDE * SIDE; at++)
      all[at] = (at * 2654435761U >> 12) / 1048583.0;
    region(sizes[size][0] * SCALE, sizes[size][1] * SCALE, SIDE, pool[0],
           pool[1], size == 5 ? pool[0] + 1 : pool[2], pool[3][0],
           size == 6 ? pool[1][2] : pool[4][0]);
    unsigned long long sum = 0;
    for (unsigned at = 0; at < 5 * SIDE * SIDE; at++) {
      unsigned long long bits = 0;
      __builtin_memcpy(&bits, all + at, sizeof bits);
      sum = (sum * 1000003) + bits;
    }
    printf("%llx\n", sum);
  }
}
