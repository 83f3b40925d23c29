// What the OpenACC benchmark and its CUDA twin share. Each defines the
// functions that are declared here, and prints the seconds that each kernel
// takes. An argument sets the side of the square arrays.

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// `a` and `b` are inputs. All three arrays then stay on the device.
static void upload(const double *a, const double *b, double *c, int side);
static void download(void);
static void finish(void);

static void triad(void);
static void stencil(void);
static void transpose(void);
// Stores the sum in c[0].
static void dot(void);
// Stores 1 in c[0].
static void launch(void);

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (1e-9 * (double)time.tv_nsec);
}

// The best of five rounds, of at least 0.1 s each.
static void measure(const char *name, void (*kernel)(void)) {
  double best = 1e9;
  int count = 1;
  for (int round = 0; round < 5;) {
    double start = now();
    for (int turn = 0; turn < count; turn++)
      kernel();
    finish();
    double seconds = now() - start;
    best = seconds / count < best ? seconds / count : best;
    round += seconds >= 0.1;
    count *= seconds >= 0.1 ? 1 : 2;
  }
  printf("%s %.3e\n", name, best);
  download();
}

static void require(int holds, const char *name) {
  if (holds)
    return;
  (void)fprintf(stderr, "%s has a wrong result\n", name);
  exit(1);
}

int main(int count, char **arguments) {
  long side = count > 1 ? strtol(arguments[1], NULL, 10) : 4096;
  long n = side * side;
  double *a = (double *)calloc(3 * n, sizeof(double)), *b = a + n, *c = b + n;
  double sum = 0;
  for (long i = 0; i < n; i++) {
    a[i] = (double)(i % 11);
    b[i] = (double)(i % 7);
    sum += a[i] * b[i];
  }
  upload(a, b, c, (int)side);

  measure("triad", triad);
  for (long i = 0; i < n; i++)
    require(c[i] == a[i] + (3 * b[i]), "triad");
  measure("dot", dot);
  require(c[0] == sum, "dot");
  measure("stencil", stencil);
  for (long i = side; i < n - side; i++)
    require((i + 1) % side < 2 ||
                4 * c[i] == a[i - 1] + a[i + 1] + a[i - side] + a[i + side],
            "stencil");
  measure("transpose", transpose);
  for (long i = 0; i < n; i++)
    require(c[i] == a[(i % side * side) + (i / side)], "transpose");
  measure("launch", launch);
  require(c[0] == 1, "launch");
  free(a);
}
