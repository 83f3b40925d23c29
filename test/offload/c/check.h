// What the programs that check themselves share. None of them passes if the
// device has the host's memory.

#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) || printf("line %d: %s\n", __LINE__, #condition))

enum { N = 100 };

static inline void fill(int *a, int value) {
  for (int i = 0; i < N; i++)
    a[i] = value;
}

// Whether those from `first` up to `end` are `inside`, and the others `outside`.
static inline int holds(const int *a, int first, int end, int inside, int outside) {
  int count = 0;
  for (int i = 0; i < N; i++)
    count += a[i] == (first <= i && i < end ? inside : outside);
  return count == N;
}

static inline int all(const int *a, int value) { return holds(a, 0, N, value, 0); }

static inline int isPresent(int *a) { return acc_is_present(a, N * sizeof *a); }

static inline void addOnDevice(int *a, int value) {
#pragma acc parallel loop present(a[0 : N])
  for (int i = 0; i < N; i++)
    a[i] += value;
}

static inline int sumOnDevice(const int *a) {
  int sum = 0;
#pragma acc parallel loop present(a[0 : N]) reduction(+ : sum)
  for (int i = 0; i < N; i++)
    sum += a[i];
  return sum;
}
