// What the raiser makes of subscripts, shown by what `kernels` can prove. Each has a twin that depends.

// RUN: same-as-clang %s
// RUN: pragmata explain %s | FileCheck %s

#include <math.h>
#include <stdio.h>

typedef struct {
  float x, y;
  int tag;
} Particle;
typedef struct {
  int n;
  double *cells;
} Mesh;

#define KERNEL __attribute__((noinline)) static void

// CHECK: line [[@LINE+3]]: it is independent
KERNEL flat(int m, int n, int pitch, double *b, const double *a) {
#pragma acc kernels
  for (int i = 1; i < m - 1; i++)
    for (int j = 1; j < n - 1; j++)
      b[i * pitch + j] += a[(i - 1) * pitch + j] + a[i * pitch + j + 1];
}

// CHECK: line [[@LINE+3]]: runs in order, since what one iteration writes
KERNEL flat_twin(int m, int n, double *a) {
#pragma acc kernels
  for (int i = 1; i < m; i++)
    for (int j = 0; j < n; j++)
      a[i * n + j] += a[(i - 1) * n + j];
}

// CHECK: line [[@LINE+3]]: it is independent
KERNEL halo(int n, double *b, const double *a) {
#pragma acc kernels
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        b[((i + 1) * (n + 2) + j + 1) * (n + 2) + k + 1] += a[(i * n + j) * n + k];
}

// CHECK: line [[@LINE+3]]: it is independent
KERNEL unsigned_rows(unsigned n, unsigned first, double *b, const double *a) {
#pragma acc kernels
  for (unsigned i = 0; i < n; i++)
    for (unsigned j = 0; j < n; j++)
      b[first + i * n + j + 9] += a[j * n + i];
}

// CHECK: line [[@LINE+3]]: it is independent
KERNEL variable_rows(int n, double b[n][n], const double a[n][n]) {
#pragma acc kernels
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      b[i][j] += a[j][i];
}

// CHECK: line [[@LINE+3]]: it is independent
KERNEL members(const Mesh *mesh, Particle *all) {
#pragma acc kernels
  for (int i = 0; i < 100; i++)
    all[i].x += all[i].y * (float)mesh->cells[i];
}

// CHECK: line [[@LINE+3]]: runs in order
KERNEL members_twin(Particle *all) {
#pragma acc kernels
  for (int i = 0; i < 99; i++)
    all[i + 1].x += all[i].x;
}

// CHECK: line [[@LINE+3]]: it is independent
KERNEL fields_of_two_types(Particle *all) {
#pragma acc kernels
  for (int i = 0; i < 100; i++)
    all[i].x += (float)all[i].tag++;
}

// CHECK: line [[@LINE+3]]: it is independent
KERNEL gathered(double *restrict b, const double *restrict a, const int *restrict at) {
#pragma acc kernels
  for (int i = 0; i < 100; i++)
    b[i] += a[at[i]];
}

// Its subscripts may be negative, so no test can tell that the arrays are apart.
// CHECK: line [[@LINE+3]]: runs in order
KERNEL gathered_twin(double *b, const double *a, const int *at) {
#pragma acc kernels
  for (int i = 0; i < 100; i++)
    b[i] += a[at[i]];
}

// Only the first two remainders are less than twice the divisor.
KERNEL periodic(int n, double *b, const double *a) {
#pragma acc parallel loop gang vector
  for (int i = 0; i < n; i++)
    b[i] += a[(i + 1) % n] + 2 * a[(i - 1 + n) % n] + 3 * a[(i + 3) % n] +
            4 * a[(i - 1) % n + 1] + 5 * a[(i + n + 1) % n];
}

// CHECK: line [[@LINE+4]]: it is independent
KERNEL greatest(int n, double *b, const double *a) {
  double most = 0;
#pragma acc kernels
  for (int i = 0; i < n; i++)
    most = fmax(most, a[i]);
  b[0] += most;
}

// CHECK: line [[@LINE+3]]: runs in order, since its trip count is not known
KERNEL reloaded(const Mesh *mesh, int *all) {
#pragma acc kernels
  for (int i = 0; i < mesh->n; i++)
    all[i] = 2;
}

// A shared scalar may have a second name.
static double global;
KERNEL aliased(double *b, double *same) {
#pragma acc kernels
  for (int i = 0; i < 100; i++) {
    global += i;
    b[i] += *same;
  }
#pragma acc kernels
  {
    *same = 7;
    b[0] += global;
  }
}

// CHECK: it passes an address from one iteration to the next
KERNEL swapped(int n, double *u, double *v) {
#pragma acc kernels loop gang
  for (int step = 0; step < n; step++) {
    double *old = u;
    u[step] += v[step] + 1;
    u = v;
    v = old;
  }
}

static double a[4000], b[4000];
static Particle particles[100];

int main(void) {
  int places[100];
  for (int i = 0; i < 4000; i++) {
    a[i] = i % 13;
    places[i % 100] = i % 100 - 201;
    particles[i % 100] = (Particle){1, (float)(i % 5), i % 3};
  }
  flat(40, 40, 40, b, a);
  flat(40, 40, 7, b, a);
  flat(40, 40, -40, b + 2000, a + 2000);
  flat(40, 40, 40, a + 1, a);
  flat_twin(30, 30, b);
  for (int n = 1; n < 40; n *= 2)
    periodic(n, b, a + 1);
  greatest(4000, b, a);
  int tags[50];
  reloaded(&(Mesh){50, a}, tags);
  b[1] += tags[49];
  aliased(b, &global);
  swapped(9, a, b);
  halo(9, b, a);
  unsigned_rows(30, 0, b, a);
  unsigned_rows(30, -9U, b, a);
  variable_rows(30, (void *)b, (void *)a);
  variable_rows(30, (void *)b, (void *)b);
  members(&(Mesh){100, a}, particles);
  members_twin(particles);
  fields_of_two_types(particles);
  gathered(b, a + 201, places);
  gathered_twin(b + 1, b + 201, places);
  double sum = 0;
  for (int i = 0; i < 4000; i++)
    sum += (a[i] + b[i] + particles[i % 100].x) * (i % 7);
  printf("%.0f\n", sum);
}
