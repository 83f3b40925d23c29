// Structs with pointers, and arrays of pointers.

// RUN: pragmata build %s --offload=vulkan,opencl,cuda -o %t
// DEVICE: checks-itself %d %s

#include "check.h"

typedef struct {
  int count;
  int *data;
  double weight;
} Vector;

static int a[N], b[N];

static void increment(Vector *v) {
#pragma acc parallel loop present(v[0 : 1])
  for (int i = 0; i < v->count; i++)
    v->data[i] += (int)v->weight;
}

static void members(void) {
  Vector v = {N, a, 2};
  fill(a, 1);
#pragma acc data copy(v, v.data[0 : v.count])
  {
    v.weight = 50;
    increment(&v);
    CHECK(all(a, 1));
  }
  CHECK(all(a, 3) && v.data == a && v.weight == 2);

  // Only the member is listed.
#pragma acc parallel loop copyin(v.data[0 : N]) copyout(b)
  for (int i = 0; i < N; i++)
    b[i] = v.data[i]++;
  CHECK(all(a, 3) && all(b, 3));
}

static int *onDevice(Vector *v) {
  Vector own;
  acc_memcpy_from_device(&own, acc_deviceptr(v), sizeof own);
  return own.data;
}

static void attachments(void) {
  Vector v = {N, a, 1};
  fill(a, 1);
  fill(b, 10);
#pragma acc enter data copyin(a, b)
#pragma acc enter data copyin(v)
  CHECK(onDevice(&v) == a);
#pragma acc enter data attach(v.data)
  acc_attach((void **)&v.data);
  increment(&v);
#pragma acc exit data detach(v.data)
  CHECK(onDevice(&v) == acc_deviceptr(a));
  acc_detach((void **)&v.data);
  CHECK(onDevice(&v) == a);

  v.data = b;
#pragma acc data attach(v.data)
  increment(&v);
  acc_attach_async((void **)&v.data, 1);
  acc_attach_async((void **)&v.data, 1);
  acc_detach_async((void **)&v.data, 1);
  acc_wait(1);
  CHECK(onDevice(&v) == acc_deviceptr(b));
  acc_detach_finalize_async((void **)&v.data, 1);
  acc_wait(1);
  acc_attach((void **)&v.data);
  acc_attach((void **)&v.data);
  acc_detach_finalize((void **)&v.data);
  CHECK(onDevice(&v) == b);
#pragma acc exit data copyout(v, a, b)
  CHECK(all(a, 2) && all(b, 11) && v.data == b);
}

static void arrayOfStructs(void) {
  Vector *many = malloc(2 * sizeof *many);
  many[0] = (Vector){N, a, 1};
  many[1] = (Vector){N / 2, b, 2};
  fill(a, 0);
  fill(b, 0);
#pragma acc enter data copyin(many[0 : 2])
  for (int k = 0; k < 2; k++) {
#pragma acc enter data copyin(many[k].data[0 : N])
  }
#pragma acc parallel loop gang present(many[0 : 2])
  for (int k = 0; k < 2; k++)
#pragma acc loop vector
    for (int i = 0; i < many[k].count; i++)
      many[k].data[i] += (int)many[k].weight;
  CHECK(all(a, 0));
  for (int k = 0; k < 2; k++) {
#pragma acc exit data copyout(many[k].data[0 : N])
  }
#pragma acc exit data delete (many[0 : 2])
  CHECK(all(a, 1) && holds(b, 0, N / 2, 2, 0));
  free(many);
}

static void rows(void) {
  int *both[] = {a, b}, **m = both;
  fill(a, 1);
  fill(b, 2);
#pragma acc data copy(m[0 : 2][0 : N])
  {
#pragma acc parallel loop collapse(2)
    for (int j = 0; j < 2; j++)
      for (int i = 0; i < N; i++)
        m[j][i] *= 3;
    CHECK(all(a, 1));
#pragma acc update self(m[1 : 1][0 : 10])
    CHECK(all(a, 1) && holds(b, 0, 10, 6, 2));
  }
  CHECK(all(a, 3) && all(b, 6) && m[0] == a);
}

static void swapped(void) {
  int *from = a, *into = b;
  fill(a, 0);
#pragma acc data copy(a) create(b)
  for (int step = 0; step < 4; step++) {
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
      into[i] = from[i] + 1;
    int *spare = from;
    from = into;
    into = spare;
    CHECK(all(a, 0));
  }
  CHECK(all(a, 4));
}

int main(void) {
  members();
  attachments();
  arrayOfStructs();
  rows();
  swapped();
  puts("ok");
}
