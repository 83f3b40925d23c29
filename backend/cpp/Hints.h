// What it takes for LLVM's pipeline to keep a loop's hints, and to keep them
// from changing its results.

#pragma once

namespace llvm {
class PassBuilder;
class PassInstrumentationCallbacks;
} // namespace llvm

namespace pragmata {
void protectHints(llvm::PassBuilder &, llvm::PassInstrumentationCallbacks &);
} // namespace pragmata
