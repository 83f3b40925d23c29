// Keeps LLVM's pipeline from losing loop hints, and hints from changing
// results.

#pragma once

namespace llvm {
class PassBuilder;
class PassInstrumentationCallbacks;
} // namespace llvm

namespace pragmata {
void protectHints(llvm::PassBuilder &, llvm::PassInstrumentationCallbacks &);
} // namespace pragmata
