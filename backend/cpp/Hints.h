// Keeps LLVM's pipeline from losing loop hints, and hints from changing
// results.

#pragma once

#include "llvm/ADT/Any.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace pragmata {
void protectHints(llvm::PassBuilder &);

/// False for two passes that can defeat a hint, since no metadata disables them
/// harmlessly. Full unrolling removes a short loop. GVN carries a stencil's
/// loads between iterations in a way that the vectorizer cannot follow.
bool preservesHints(llvm::StringRef pass, llvm::Any unit);
} // namespace pragmata
