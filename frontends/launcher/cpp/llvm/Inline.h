// Brings into each unit the callees that the raiser should see.

#pragma once

#include "Outline.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace pragmata {

/// The JSON of the clauses of each routine. It is empty for an implicit one.
llvm::MapVector<llvm::Function *, std::string> routinesOf(llvm::Module &);

class Inliner {
public:
  /// Takes the `routine` directives out of the module.
  Inliner(llvm::Module &, llvm::FunctionAnalysisManager &,
          llvm::ArrayRef<Unit>);

  /// Returns copies of the functions with orphaned loops that the units call.
  /// Those are raised whole, and MLIR inlines them where they need gangs.
  llvm::SmallVector<llvm::Function *> run();

  /// The functions that stay outside MLIR and have a `routine` directive or an
  /// orphaned loop, each with the JSON of that directive.
  llvm::MapVector<llvm::Function *, std::string> routines;

private:
  void inlineInto(llvm::Function &, MarkerKind);
  bool canInline(llvm::CallBase &, llvm::Function &callee);
  llvm::Function *copyOfRoutine(llvm::Function &);

  llvm::FunctionAnalysisManager &analyses;
  llvm::MapVector<llvm::Function *, MarkerKind> units;
  /// Those that reach an orphaned loop through calls.
  llvm::DenseSet<llvm::Function *> orphaning;
  llvm::MapVector<llvm::Function *, llvm::Function *> copies;
};

} // namespace pragmata
