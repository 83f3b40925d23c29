// LLVM's C API has no hook for a failed allocation. See src/module.rs.

#include "llvm/Support/ErrorHandling.h"

#include <cerrno>
#include <cstdlib>

extern "C" void pragmataAbortWithErrnoWithoutMemory() {
  llvm::install_out_of_memory_new_handler();
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) {
    errno = ENOMEM;
    std::abort();
  });
}
