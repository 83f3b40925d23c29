// A libcuda.so.1 that checks how it is called, and runs kernels on the host.
// `nvptx-on-host` builds them from the LLVM IR that their PTX came from. Blocks
// run one after another, and their threads are fibers. $POSE is unset or one of
// these:
//
//   sm_NN  a GPU of that generation, in place of sm_80
//   pair   an integrated GPU, and then a discrete one
//   full   a GPU that has room for no allocation of over 1 MiB
//   lost   a GPU that is lost once it has a kernel to wait for
//
// If $LOG_CUDA is set, allocations, copies and launches are logged.

#include <dlfcn.h>
#include <pthread.h>
#include <search.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { SUCCESS, INVALID_VALUE, OUT_OF_MEMORY, NOT_FOUND = 500, LOST = 719 };
enum { MIB = 1 << 20, MAX_THREADS = 1024, WARP = 32, STACK_BYTES = MIB };

#define LOG(...) (void)(getenv("LOG_CUDA") && fprintf(stderr, __VA_ARGS__))
#define REQUIRE(condition) require(condition, __func__, #condition)

static void require(bool holds, const char *function, const char *condition) {
  if (holds)
    return;
  (void)fprintf(stderr, "mock CUDA: %s needs %s\n", function, condition);
  abort();
}

static const char *pose(void) {
  const char *name = getenv("POSE");
  return name ? name : "";
}

static bool poses(const char *name) { return strcmp(pose(), name) == 0; }

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local void *context;
static bool hasLaunched;

// Devices.

int cuInit(unsigned flags) { return flags ? INVALID_VALUE : SUCCESS; }

int cuGetErrorString(int status, const char **text) {
  *text = status == LOST ? "unspecified launch failure" : "invalid argument";
  return SUCCESS;
}

int cuDeviceGetCount(int *count) {
  *count = poses("pair") ? 2 : 1;
  return SUCCESS;
}

int cuDeviceGet(int *device, int number) {
  *device = number;
  return SUCCESS;
}

static bool isIntegrated(int device) { return poses("pair") && device == 0; }

int cuDeviceGetName(char *name, int room, int device) {
  (void)snprintf(name, room, isIntegrated(device) ? "Integrated" : "Discrete");
  return SUCCESS;
}

static int generation(void) {
  return strncmp(pose(), "sm_", 3) ? 80 : (int)strtol(pose() + 3, NULL, 10);
}

int cuDeviceGetAttribute(int *value, int key, int device) {
  const int all[][2] = {{1, MAX_THREADS},
                        {8, 48 * 1024},
                        {18, isIntegrated(device)},
                        {75, generation() / 10},
                        {76, generation() % 10}};
  for (size_t at = 0; at < sizeof all / sizeof *all; at++)
    if (all[at][0] == key) {
      *value = all[at][1];
      return SUCCESS;
    }
  return INVALID_VALUE;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
  *bytes = (size_t)(isIntegrated(device) ? 2048 : 8192) * MIB;
  return SUCCESS;
}

int cuDevicePrimaryCtxRetain(void **made, int device) {
  static char all[2];
  *made = &all[device];
  return SUCCESS;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
  return device < 2 ? SUCCESS : INVALID_VALUE;
}

int cuCtxSetCurrent(void *current) {
  context = current;
  return SUCCESS;
}

// Memory.

typedef struct {
  const char *start, *end;
} Range;

static void *allocations;

static int compare(const void *left, const void *right) {
  const Range *one = left, *other = right;
  return one->end <= other->start ? -1 : other->end <= one->start;
}

static bool isOnDevice(const char *start, size_t bytes) {
  pthread_mutex_lock(&lock);
  Range **found =
      (Range **)tfind(&(Range){start, start + 1}, &allocations, compare);
  bool isWithin = found && start + bytes <= (*found)->end;
  pthread_mutex_unlock(&lock);
  return isWithin;
}

int cuMemAlloc_v2(char **address, size_t bytes) {
  REQUIRE(context && bytes > 0);
  if (poses("full") && bytes > MIB)
    return OUT_OF_MEMORY;
  *address = aligned_alloc(256, bytes);
  if (!*address)
    return OUT_OF_MEMORY;
  LOG("allocate %zu\n", bytes);
  memset(*address, 0xa5, bytes);
  Range *range = malloc(sizeof *range);
  *range = (Range){*address, *address + bytes};
  pthread_mutex_lock(&lock);
  tsearch(range, &allocations, compare);
  pthread_mutex_unlock(&lock);
  return SUCCESS;
}

int cuMemFree_v2(char *address) {
  pthread_mutex_lock(&lock);
  Range **found =
      (Range **)tfind(&(Range){address, address + 1}, &allocations, compare);
  REQUIRE(context && found && (*found)->start == address);
  Range *range = *found;
  tdelete(range, &allocations, compare);
  pthread_mutex_unlock(&lock);
  free(range);
  free(address);
  return SUCCESS;
}

// Streams do their work at once.

int cuStreamCreate(void **stream, unsigned flags) {
  REQUIRE(context && flags <= 1);
  *stream = malloc(1);
  return SUCCESS;
}

int cuStreamDestroy_v2(void *stream) {
  free(stream);
  return SUCCESS;
}

int cuStreamSynchronize(void *stream) {
  REQUIRE(context && stream);
  return poses("lost") && hasLaunched ? LOST : SUCCESS;
}

typedef struct {
  size_t origin[2];
  enum { HOST = 1, DEVICE } kind;
  char *host, *device, *array;
  size_t pitch;
} Side;

typedef struct {
  Side from, into;
  size_t length, count;
} Copy;

static char *row(const Side *side, size_t number, size_t bytes) {
  bool isDevice = side->kind == DEVICE;
  char *start = (isDevice ? side->device : side->host) + (number * side->pitch);
  REQUIRE(side->pitch >= bytes && isOnDevice(start, bytes) == isDevice);
  return start;
}

int cuMemcpy2DAsync_v2(const Copy *copy, void *stream) {
  REQUIRE(context && stream);
  LOG("copy %zu to the %s\n", copy->length * copy->count,
      copy->into.kind == HOST ? "host" : "device");
  for (size_t at = 0; at < copy->count; at++)
    memmove(row(&copy->into, at, copy->length),
            row(&copy->from, at, copy->length), copy->length);
  return SUCCESS;
}

#define DEFINE_COPY(name, source, target)                                      \
  int name(char *into, char *from, size_t bytes, void *stream) {               \
    Copy copy = {{{0}, source, from, from, NULL, bytes},                       \
                 {{0}, target, into, into, NULL, bytes},                       \
                 bytes,                                                        \
                 1};                                                           \
    return cuMemcpy2DAsync_v2(&copy, stream);                                  \
  }
DEFINE_COPY(cuMemcpyHtoDAsync_v2, HOST, DEVICE)
DEFINE_COPY(cuMemcpyDtoHAsync_v2, DEVICE, HOST)
DEFINE_COPY(cuMemcpyDtoDAsync_v2, DEVICE, DEVICE)

// Kernels.

int cuModuleLoadDataEx(void **module, const char *ptx, unsigned count,
                       const int *keys, void *values) {
  REQUIRE(context && count == 2 && keys && values);
  char command[64], library[4096];
  (void)snprintf(command, sizeof command, "nvptx-on-host sm_%d", generation());
  (void)snprintf(library, sizeof library, "%s/loaded-XXXXXX",
                 getenv("PRAGMATA_KEEP_KERNELS"));
  FILE *file = fdopen(mkstemp(library), "w");
  REQUIRE(file && fputs(ptx, file) >= 0 && fclose(file) == 0);
  char line[sizeof command + sizeof library + 4];
  (void)snprintf(line, sizeof line, "%s '%s'", command, library);
  // NOLINTNEXTLINE(bugprone-command-processor,cert-env33-c)
  REQUIRE(system(line) == 0);
  *module = dlopen(library, RTLD_NOW);
  require(*module, __func__, dlerror());
  return SUCCESS;
}

int cuModuleUnload(void *module) { return dlclose(module); }

typedef void (*Kernel)(void **arguments);

int cuModuleGetFunction(void **kernel, void *module, const char *name) {
  char entry[4096];
  (void)snprintf(entry, sizeof entry, "launch_%s", name);
  *kernel = dlsym(module, entry);
  return *kernel ? SUCCESS : NOT_FOUND;
}

typedef enum { RUNS, AT_SHUFFLE, AT_BARRIER, DONE } State;

static struct {
  jmp_buf place;
  bool exists;
  State state;
  uint32_t offered, shared;
} threads[MAX_THREADS];

// The odd size spreads their tops over the cache.
static char stacks[MAX_THREADS][STACK_BYTES + 1088];

static struct {
  Kernel kernel;
  void **arguments;
  unsigned blocks, threads, block, thread;
  jmp_buf scheduler;
} grid;

unsigned nvvm_read_ptx_sreg_tid_x(void) { return grid.thread; }
unsigned nvvm_read_ptx_sreg_ntid_x(void) { return grid.threads; }
unsigned nvvm_read_ptx_sreg_ctaid_x(void) { return grid.block; }
unsigned nvvm_read_ptx_sreg_nctaid_x(void) { return grid.blocks; }

// `swapcontext` would make a system call.
static void switchTo(jmp_buf next, jmp_buf own) {
  if (!_setjmp(own))
    _longjmp(next, 1);
}

static void suspend(State state) {
  threads[grid.thread].state = state;
  switchTo(grid.scheduler, threads[grid.thread].place);
}

void nvvm_barrier_cta_sync_aligned_all(unsigned number) {
  REQUIRE(number == 0);
  suspend(AT_BARRIER);
}

uint32_t nvvm_shfl_sync_bfly_i32(uint32_t mask, uint32_t value, uint32_t flip,
                                 uint32_t last) {
  REQUIRE(mask == UINT32_MAX && last == WARP - 1 && grid.threads % WARP == 0);
  threads[grid.thread].offered = value;
  suspend(AT_SHUFFLE);
  return threads[grid.thread ^ flip].shared;
}

static void runThread(void) {
  for (;;) {
    suspend(DONE);
    grid.kernel(grid.arguments);
  }
}

static void createThread(void) {
  ucontext_t start;
  getcontext(&start);
  start.uc_stack = (stack_t){stacks[grid.thread], 0, STACK_BYTES};
  makecontext(&start, runThread, 0);
  threads[grid.thread].exists = true;
  if (!_setjmp(grid.scheduler))
    setcontext(&start);
}

// Lets the `count` threads from `first` go on, if all of them are in `state`.
static bool release(unsigned first, unsigned count, State state) {
  for (unsigned at = first; at < first + count; at++)
    if (at >= grid.threads || threads[at].state != state)
      return false;
  for (unsigned at = first; at < first + count; at++) {
    threads[at].state = RUNS;
    threads[at].shared = threads[at].offered;
  }
  return true;
}

static void runBlock(void) {
  for (grid.thread = 0; grid.thread < grid.threads; grid.thread++) {
    if (!threads[grid.thread].exists)
      createThread();
    threads[grid.thread].state = RUNS;
  }
  // The order alternates, so that a missing barrier shows.
  for (unsigned round = grid.block;; round++) {
    for (unsigned at = 0; at < grid.threads; at++) {
      grid.thread = round % 2 ? at : grid.threads - 1 - at;
      if (threads[grid.thread].state == RUNS)
        switchTo(threads[grid.thread].place, grid.scheduler);
    }
    if (release(0, grid.threads, DONE))
      return;
    bool isConvergent = release(0, grid.threads, AT_BARRIER);
    for (unsigned first = 0; first < grid.threads; first += WARP)
      isConvergent |= release(first, WARP, AT_SHUFFLE);
    REQUIRE(isConvergent);
  }
}

int cuLaunchKernel(Kernel kernel, unsigned x, unsigned y, unsigned z,
                   unsigned width, unsigned height, unsigned depth,
                   unsigned shared, void *stream, void **arguments,
                   void *extra) {
  REQUIRE(context && stream && !shared && !extra);
  REQUIRE(x > 0 && width > 0 && width <= MAX_THREADS);
  REQUIRE(y * z * height * depth == 1);
  LOG("launch %u x %u\n", x, width);
  pthread_mutex_lock(&lock);
  hasLaunched = true;
  grid.kernel = kernel;
  grid.arguments = arguments;
  grid.blocks = x;
  grid.threads = width;
  for (grid.block = 0; grid.block < x; grid.block++)
    runBlock();
  pthread_mutex_unlock(&lock);
  return SUCCESS;
}
