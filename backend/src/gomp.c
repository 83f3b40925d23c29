// The calls of LLVM's OpenMP runtime that Pragmata's code makes, on top of
// GNU's. A cross compiler comes with the second and not with the first.

#include <stdint.h>

#define ENTRY __attribute__((visibility("hidden")))

void GOMP_parallel(void (*run)(void *), void *data, unsigned threads,
                   unsigned flags);
void GOMP_barrier(void);
void GOMP_critical_start(void);
void GOMP_critical_end(void);
int omp_get_thread_num(void);
int omp_get_num_threads(void);

typedef void Body(int32_t *thread, int32_t *bound, void *captures);
typedef struct {
  Body *body;
  void *captures;
} Region;

// For the next region alone, where 0 leaves it to the runtime.
static _Thread_local int32_t asked_threads;

static void run_region(void *data) {
  const Region *region = data;
  int32_t thread = omp_get_thread_num();
  region->body(&thread, &thread, region->captures);
}

ENTRY int32_t __kmpc_global_thread_num(void *) { return omp_get_thread_num(); }

ENTRY void __kmpc_push_num_threads(void *, int32_t, int32_t count) {
  asked_threads = count;
}

ENTRY void __kmpc_fork_call_if(void *, int32_t, Body *body, int32_t forks,
                               void *captures) {
  Region region = {body, captures};
  const int32_t threads = forks ? asked_threads : 1;
  asked_threads = 0;
  GOMP_parallel(run_region, &region, threads, 0);
}

// Narrows the inclusive range to this thread's even share of it.
ENTRY void __kmpc_for_static_init_8u(void *, int32_t, int32_t, int32_t *,
                                     uint64_t *first, uint64_t *last, int64_t *,
                                     int64_t, int64_t) {
  const uint64_t count = *last - *first + 1;
  const uint64_t threads = omp_get_num_threads();
  const uint64_t thread = omp_get_thread_num();
  const uint64_t extra = count % threads;
  *first += thread * (count / threads) + (thread < extra ? thread : extra);
  *last = *first + count / threads + (thread < extra) - 1;
}

ENTRY void __kmpc_for_static_fini(void *, int32_t) {}
ENTRY void __kmpc_barrier(void *, int32_t) { GOMP_barrier(); }
ENTRY void __kmpc_critical(void *, int32_t, void *) { GOMP_critical_start(); }
ENTRY void __kmpc_end_critical(void *, int32_t, void *) { GOMP_critical_end(); }
