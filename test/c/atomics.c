// Each form of `atomic`, on each kind of number.

// RUN: same-as-clang %s
// RUN: cp %s %t.cpp && same-as-clang %t.cpp

#include <stdio.h>

enum { N = 20000 };
static int tickets[N];

#define UPDATES(type)                                                          \
  {                                                                            \
    type x[5] = {0, 0, 0, 1, 0};                                               \
    _Pragma("acc parallel loop gang vector num_gangs(4)")                      \
    for (int i = 0; i < N; i++) {                                              \
      _Pragma("acc atomic") x[0]++;                                            \
      _Pragma("acc atomic update") x[1] -= i % 3;                              \
      _Pragma("acc atomic update") x[2] = (type)(i % 5) + x[2];                \
      _Pragma("acc atomic update") x[3] *= i % 5000 ? 1 : 2;                   \
      _Pragma("acc atomic update") x[4] = 1 - x[4];                            \
    }                                                                          \
    for (int at = 0; at < 5; at++)                                             \
      printf("%Lg\n", (long double)x[at]);                                     \
  }

// Each iteration must get a number of its own.
#define CAPTURES(type, first, ...)                                             \
  {                                                                            \
    type x = first;                                                            \
    _Pragma("acc parallel loop num_gangs(4) copy(x)")                          \
    for (int i = 0; i < N; i++) {                                              \
      type v;                                                                  \
      _Pragma("acc atomic capture") __VA_ARGS__;                               \
      tickets[(int)v % N]++;                                                   \
    }                                                                          \
    int twice = 0;                                                             \
    for (int i = 0; i < N; i++)                                                \
      twice += tickets[i] != tickets[0];                                       \
    printf("%g %d\n", (double)x, twice);                                       \
  }

static int calls;
static int one(void) {
#pragma acc atomic
  calls += 1;
  return 1;
}

int main(void) {
  UPDATES(unsigned char)
  UPDATES(int)
  UPDATES(unsigned long)
  UPDATES(float)
  UPDATES(double)
  UPDATES(long double)
  CAPTURES(int, 0, v = x++)
  CAPTURES(long, N, v = --x)
  CAPTURES(double, 0, v = x += 1)
  CAPTURES(float, 0, v = x = x + 1.0)
  CAPTURES(int, 0, { v = x; x += one(); })
  CAPTURES(double, 0, { x = one() + x; v = x; })
  printf("%d\n", calls);

  // An operand that is a variable makes an update look like a read.
  int by = 1, steps[2] = {1, 1}, *pointer = &by;
  CAPTURES(int, 0, { x += by; v = x; })
  CAPTURES(double, N, { x -= steps[i % 2]; v = x; })
  CAPTURES(long, 0, { x += *pointer; v = x; })
  CAPTURES(float, 0, { x = by + x; v = x; })
  CAPTURES(int, 0, { v = x; x += by; })
  CAPTURES(int, 0, { v = x; x = x + by; })
  CAPTURES(int, 0, { ++x; v = x; })
  CAPTURES(int, 0, v = x += by)

  unsigned bits = 0, mask = ~0U, shifted = 1, last = 0;
  long swapped = 0, slot = 5;
#pragma acc parallel loop num_gangs(4) reduction(+ : swapped)
  for (int i = 0; i < 20; i++) {
    long old;
    unsigned seen;
#pragma acc atomic
    bits ^= 3U << i;
#pragma acc atomic
    mask &= ~(1U << i);
#pragma acc atomic
    shifted <<= 1;
#pragma acc atomic write
    last = 9;
#pragma acc atomic read
    seen = last;
#pragma acc atomic capture
    {
      old = slot;
      slot = i;
    }
    swapped += old + seen;
#pragma acc atomic capture
    {
      old = slot;
      slot = by;
    }
    swapped += old;
#pragma acc atomic write
    last = by + 8;
  }
  printf("%x %x %x %u %ld\n", bits, mask, shifted, last, swapped + slot);
}
