// Moves each outermost marked region into a function of its own, a *unit*.
// Only units go through MLIR, so the rest of a function may hold anything.

#pragma once

#include "Markers.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/PassManager.h"

namespace pragmata {

struct Unit {
  llvm::Function *function;
  /// `Construct`, `Loop` or `Plain`.
  MarkerKind kind;
};

struct Outliner {
  /// Leaves `host` with no markers but queries and `Share`.
  void outline(llvm::Function &host);
  /// Dissolves all markers of `function`, and refuses their directives.
  void abandon(llvm::Function &function, llvm::StringRef why);

  llvm::FunctionAnalysisManager &analyses;
  std::vector<Unit> units;
  /// Each marker that was given up, and why.
  llvm::json::Array refusals;

private:
  void outlineRegions(llvm::Function &host);
  void refuse(const Marker &, llvm::StringRef why);
};

/// Why MLIR could not hold `instruction`, if it could not.
llvm::StringRef obstacle(const llvm::Instruction &instruction);

} // namespace pragmata
