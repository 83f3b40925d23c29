// Puts units in the form that the raiser reads, with the facts that only
// LLVM's analyses have: what may alias, and what is safe to load early.
//
// InstCombine and LICM do not run, since they rewrite subscripts and drop the
// flags that make them affine.

#pragma once

#include "llvm/IR/PassManager.h"

namespace pragmata {

/// Promotes variables and cleans up. `isOpenACC` lets math ignore `errno`.
void simplify(llvm::Function &unit, bool isOpenACC,
              llvm::FunctionAnalysisManager &);

/// Gives the arguments of `unit` what its caller knows about them. All units
/// have been simplified.
void describeArguments(llvm::Function &unit);

/// Leaves loops in simplified and LCSSA form, with two-way branches, no dead
/// ends, and addresses and variables in bytes.
void canonicalize(llvm::Function &unit, llvm::FunctionAnalysisManager &);

} // namespace pragmata
