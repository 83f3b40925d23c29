// What Pragmata changes in LLVM's pipeline, both its own and clang's.

#pragma once

#include "llvm-c/Types.h"

namespace llvm {
class PassBuilder;
class PassInstrumentationCallbacks;
} // namespace llvm

namespace pragmata {

/// Adds our passes, whose names all start with `pragmata::`. `maxTrips` limits
/// full unrolling, and is read when they run.
void extendPipeline(llvm::PassBuilder &, const unsigned &maxTrips);

/// Skips LLVM's passes where they would defeat a hint, or crash.
void skipHarmfulPasses(llvm::PassInstrumentationCallbacks &);

} // namespace pragmata

/// Works around bugs in instruction selection. It runs after the optimizer.
extern "C" void pragmataPrepareForSelection(LLVMModuleRef);
