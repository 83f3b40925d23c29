// The calls of LLVM's OpenMP runtime that Pragmata's code makes, on top of
// GNU's. A cross compiler comes with the second and not with the first.

#include <stdarg.h>
#include <stdint.h>

#define ENTRY __attribute__((visibility("hidden")))

void GOMP_parallel(void (*run)(void *), void *data, unsigned threads,
                   unsigned flags);
void GOMP_barrier(void);
void GOMP_critical_start(void);
void GOMP_critical_end(void);
int omp_get_thread_num(void);
int omp_get_num_threads(void);

// A body takes up to 15 words, and ignores those that it has no parameter for.
typedef void *Word;
typedef void Body(int32_t *thread, int32_t *bound, Word, Word, Word, Word, Word,
                  Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
typedef struct {
  Body *body;
  Word words[15];
} Region;

// For the next region alone, where 0 leaves it to the runtime.
static _Thread_local int32_t asked_threads;

static void run_region(void *data) {
  const Region *region = data;
  int32_t thread = omp_get_thread_num();
  const Word *w = region->words;
  region->body(&thread, &thread, w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7],
               w[8], w[9], w[10], w[11], w[12], w[13], w[14]);
}

ENTRY int32_t __kmpc_global_thread_num(void *) { return omp_get_thread_num(); }

ENTRY int32_t __kmpc_bound_thread_num(void *) { return omp_get_thread_num(); }
ENTRY int32_t __kmpc_bound_num_threads(void *) { return omp_get_num_threads(); }

ENTRY void __kmpc_push_num_threads(void *, int32_t, int32_t count) {
  asked_threads = count;
}

ENTRY void __kmpc_fork_call(void *, int32_t count, Body *body, ...) {
  Region region = {body, {}};
  va_list words;
  va_start(words, body);
  for (int32_t index = 0; index < count; index++)
    region.words[index] = va_arg(words, Word);
  va_end(words);
  const int32_t threads = asked_threads;
  asked_threads = 0;
  GOMP_parallel(run_region, &region, threads, 0);
}

ENTRY void __kmpc_fork_call_if(void *place, int32_t, Body *body, int32_t forks,
                               Word word) {
  if (!forks)
    asked_threads = 1;
  __kmpc_fork_call(place, 1, body, word);
}

ENTRY void __kmpc_barrier(void *, int32_t) { GOMP_barrier(); }
ENTRY void __kmpc_critical(void *, int32_t, void *) { GOMP_critical_start(); }
ENTRY void __kmpc_end_critical(void *, int32_t, void *) { GOMP_critical_end(); }
