// The kernels of benchmark.c as CUDA's users write them.

#include "harness.h"

static double *a, *b, *c, *partials, *result;
static int side, n;

constexpr int THREADS = 256, BLOCKS = 1024, TILE = 32, ROWS = 8;

static int blocksFor(int count, int each) { return (count + each - 1) / each; }

static void upload(const double *one, const double *other, double *into,
                   int length) {
  side = length, n = side * side, result = into;
  for (double **array : {&a, &b, &c})
    cudaMalloc(array, n * sizeof(double));
  cudaMalloc(&partials, BLOCKS * sizeof(double));
  cudaMemcpy(a, one, n * sizeof(double), cudaMemcpyHostToDevice);
  cudaMemcpy(b, other, n * sizeof(double), cudaMemcpyHostToDevice);
}

static void download() {
  cudaMemcpy(result, c, n * sizeof(double), cudaMemcpyDeviceToHost);
}

static void finish() {
  require(cudaDeviceSynchronize() == cudaSuccess, "CUDA");
}

__global__ void triadKernel(const double *a, const double *b, double *c,
                            int n) {
  int i = blockIdx.x * THREADS + threadIdx.x;
  if (i < n)
    c[i] = a[i] + 3 * b[i];
}

static void triad() {
  triadKernel<<<blocksFor(n, THREADS), THREADS>>>(a, b, c, n);
}

// Each block stores a sum. Without `b`, it is that of `a` alone.
__global__ void dotKernel(const double *a, const double *b, double *sums,
                          int n) {
  __shared__ double all[THREADS];
  double sum = 0;
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n;
       i += gridDim.x * THREADS)
    sum += b ? a[i] * b[i] : a[i];
  all[threadIdx.x] = sum;
  for (int distance = THREADS / 2; distance > 0; distance /= 2) {
    __syncthreads();
    if (threadIdx.x < distance)
      all[threadIdx.x] += all[threadIdx.x + distance];
  }
  if (threadIdx.x == 0)
    sums[blockIdx.x] = all[0];
}

// The host gets the sum, as it does from a `reduction`.
static void dot() {
  dotKernel<<<BLOCKS, THREADS>>>(a, b, partials, n);
  dotKernel<<<1, THREADS>>>(partials, nullptr, c, BLOCKS);
  cudaMemcpy(result, c, sizeof(double), cudaMemcpyDeviceToHost);
}

__global__ void stencilKernel(const double *a, double *c, int side) {
  int i = 1 + blockIdx.x * THREADS + threadIdx.x,
      at = (1 + blockIdx.y) * side + i;
  if (i < side - 1)
    c[at] = (a[at - 1] + a[at + 1] + a[at - side] + a[at + side]) / 4;
}

static void stencil() {
  stencilKernel<<<dim3(blocksFor(side - 2, THREADS), side - 2), THREADS>>>(
      a, c, side);
}

__global__ void transposeKernel(const double *a, double *c, int side) {
  __shared__ double tile[TILE][TILE + 1];
  int left = blockIdx.x * TILE, top = blockIdx.y * TILE, x = threadIdx.x;
  for (int y = threadIdx.y; y < TILE; y += ROWS)
    if (left + x < side && top + y < side)
      tile[y][x] = a[(top + y) * side + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < TILE; y += ROWS)
    if (top + x < side && left + y < side)
      c[(left + y) * side + top + x] = tile[x][y];
}

static void transpose() {
  int tiles = blocksFor(side, TILE);
  transposeKernel<<<dim3(tiles, tiles), dim3(TILE, ROWS)>>>(a, c, side);
}

__global__ void launchKernel(double *c) { c[0] = 1; }

static void launch() { launchKernel<<<1, 1>>>(c); }
