// The clauses of an OpenACC directive that decide how its code runs, as JSON.

#pragma once

#include "Builder.h"

namespace clang {
class OpenACCClause;
} // namespace clang

namespace pragmata {

struct Clauses {
  /// Appends to `ahead` what evaluates the arguments that are not constant.
  Clauses(const Builder &, llvm::ArrayRef<const clang::OpenACCClause *>,
          Statements &ahead);

  llvm::json::Array list;
  /// The operands of the marker, to which `list` refers by their positions.
  llvm::SmallVector<clang::Expr *> operands;
  /// How many nested loops the directive governs on any device.
  unsigned depth = 1;
};

} // namespace pragmata
