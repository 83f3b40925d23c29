// Each data clause and directive, in C.

// RUN: pragmata explain %s --offload=vulkan,opencl,cuda --format json | grep -c '"directive"' | diff - <(cat %s %S/check.h | grep -c '^#pragma')
// DEVICE: checks-itself %d %s

#include "check.h"

static int a[N], b[N];

static void structured(void) {
  fill(a, 1);
#pragma acc data copy(a)
  {
    fill(a, 50);
    addOnDevice(a, 1);
    CHECK(all(a, 50));
  }
  CHECK(all(a, 2) && !isPresent(a));

#pragma acc data copyin(readonly : a) create(b)
  {
    addOnDevice(a, 1);
    addOnDevice(b, 1);
    CHECK(sumOnDevice(a) == 3 * N);
  }
  CHECK(all(a, 2) && all(b, 0));

  fill(b, 9);
#pragma acc data copyout(zero : a) create(zero : b)
  {
    addOnDevice(a, 7);
    CHECK(all(a, 2) && sumOnDevice(b) == 0);
  }
  CHECK(all(a, 7) && all(b, 9));

#pragma acc parallel loop copyin(a) copyout(b)
  for (int i = 0; i < N; i++)
    b[i] = a[i]++;
  CHECK(all(a, 7) && all(b, 7));
}

static void counts(void) {
  fill(a, 1);
#pragma acc enter data copyin(a)
  fill(a, 50);
#pragma acc enter data copyin(a)
#pragma acc data copy(a)
  addOnDevice(a, 1);
#pragma acc exit data copyout(a)
  CHECK(all(a, 50) && isPresent(a));
#pragma acc exit data copyout(a)
  CHECK(all(a, 2) && !isPresent(a));
#pragma acc exit data copyout(a)

#pragma acc enter data copyin(a)
#pragma acc enter data create(a)
  addOnDevice(a, 1);
#pragma acc exit data delete (a) finalize
  CHECK(all(a, 2) && !isPresent(a));

  // The clause that exits last decides.
#pragma acc data copyin(a)
  {
#pragma acc enter data create(a)
    addOnDevice(a, 1);
#pragma acc exit data copyout(a) finalize
    CHECK(all(a, 2) && isPresent(a));
#pragma acc enter data create(a)
  }
#pragma acc exit data copyout(a)
  CHECK(all(a, 3));
}

static void updates(void) {
  fill(a, 1);
#pragma acc update self(a) if_present
#pragma acc data copyin(a)
  {
    addOnDevice(a, 1);
#pragma acc update self(a[10 : 5])
    CHECK(holds(a, 10, 15, 2, 1));
#pragma acc update host(a[ : 15]) if (a[0] == 1)
#pragma acc update host(a) if (a[0] == 1)
    CHECK(holds(a, 0, 15, 2, 1));
    fill(a, 0);
#pragma acc update device(a[20 : ])
    CHECK(sumOnDevice(a) == 40);
  }
}

static void sections(int *p, int first, int count) {
  fill(p, 1);
#pragma acc data copy(p[first : count])
  {
    CHECK(!isPresent(p) && acc_is_present(p + first, count * sizeof *p));
    fill(p, 5);
#pragma acc kernels
    for (int i = first; i < first + count; i++)
      p[i] += 1;
  }
  CHECK(holds(p, first, first + count, 2, 5));

  int grid[4][N] = {0};
#pragma acc data copyin(grid[1 : 2][0 : N])
  {
#pragma acc parallel loop collapse(2) present(grid[1 : 2][ : ])
    for (int j = 1; j < 3; j++)
      for (int i = 0; i < N; i++)
        grid[j][i] = j;
#pragma acc update self(grid[1 : 2][3 : 4])
  }
  CHECK(all(grid[0], 0) && holds(grid[1], 3, 7, 1, 0) && holds(grid[2], 3, 7, 2, 0));
}

static void conditions(int no) {
  fill(a, 1);
#pragma acc data copyin(a) if (no)
  CHECK(!isPresent(a));
#pragma acc enter data copyin(a) if (no)
  CHECK(!isPresent(a));
#pragma acc data copyin(a)
  {
#pragma acc parallel loop if (no)
    for (int i = 0; i < N; i++)
      a[i] += 10;
#pragma acc parallel loop self(!no)
    for (int i = 0; i < N; i++)
      a[i] += 10;
#pragma acc parallel loop self(no)
    for (int i = 0; i < N; i++)
      a[i] += 1;
    CHECK(all(a, 21) && sumOnDevice(a) == 2 * N);
  }
}

static void absent(int *unused, int isUsed) {
  fill(a, 1);
#pragma acc data copyin(a)
  {
#pragma acc parallel loop no_create(a, unused[0 : N])
    for (int i = 0; i < N; i++)
      a[i] += isUsed ? unused[i] : 1;
    CHECK(all(a, 1) && sumOnDevice(a) == 2 * N && !isPresent(unused));
  }
}

static void implicit(int *p, int n) {
  fill(a, 1);
  fill(p, 0);
#pragma acc data copyin(a)
  {
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
      p[i] = ++a[i];
#pragma acc parallel loop default(present)
    for (int i = 0; i < n; i++)
      a[i]++;
    CHECK(all(a, 1) && all(p, 2) && sumOnDevice(a) == 3 * N);
  }
}

static void scalars(void) {
  int kept = 1, sum = 5, own = 3, copied = 4;
#pragma acc data copy(kept, sum)
  {
#pragma acc serial
    kept += own++;
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < N; i++)
      sum += kept;
    CHECK(kept == 1 && sum == 5 && own == 3);
  }
#pragma acc kernels
  copied *= 2;
  CHECK(kept == 4 && sum == 5 + 4 * N && copied == 8);
}

static void addresses(void) {
  int *there = NULL, *p = a;
  fill(a, 1);
#pragma acc data copy(a)
  {
#pragma acc host_data use_device(a)
    there = a;
    CHECK(there != a && there == acc_deviceptr(a));
#pragma acc host_data use_device(p)
    CHECK(p == there);
#pragma acc host_data use_device(b) if_present
    p = b;
#pragma acc parallel loop deviceptr(there)
    for (int i = 0; i < N; i++)
      there[i] += 1;
#pragma acc data deviceptr(there)
#pragma acc kernels
    for (int i = 0; i < N; i++)
      there[i] += 1;
    CHECK(all(a, 1) && p == b);
  }
  CHECK(all(a, 3));
}

static int table[N] = {4}, scratch[N], factor = 2;
#pragma acc declare copyin(table) create(factor) device_resident(scratch)

#pragma acc routine seq
static int scaled(int i) { return factor * table[i]; }

static void declaredLocally(int *p) {
#pragma acc declare copy(p[0 : N])
  addOnDevice(p, 1);
  CHECK(all(p, 8));
}

static void declared(void) {
  CHECK(isPresent(table) && isPresent(scratch));
  table[0] = table[1] = 100;
  factor = 3;
#pragma acc update device(factor, table[1 : 1])
  factor = 0;
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    scratch[i] = scaled(i);
  CHECK(sumOnDevice(scratch) == 3 * 104);
  fill(a, 8);
  declaredLocally(a);
  CHECK(all(a, 9) && !isPresent(a));
}

int main(void) {
  structured();
  counts();
  updates();
  sections(b, 30, 20);
  conditions(0);
  absent(b, 0);
  implicit(b, N);
  scalars();
  addresses();
  declared();
  puts("ok");
}
