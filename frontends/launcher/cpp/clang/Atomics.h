// OpenACC's `atomic` directive, in terms of clang's atomic builtins.

#pragma once

#include "Builder.h"

namespace clang {
class OpenACCAtomicConstruct;
} // namespace clang

namespace pragmata {

/// What an `atomic` directive does, in the specification's letters. Clang's own
/// account takes `{ x += y; v = x; }` for a read of `y`.
struct AtomicParts {
  explicit AtomicParts(clang::OpenACCAtomicConstruct &);

  clang::Expr *x = nullptr;
  /// What receives the value of `x`, if anything does.
  clang::Expr *v = nullptr;
  /// The expression that changes `x`, if one does.
  clang::Expr *change = nullptr;
};

clang::Stmt *expandAtomic(const Builder &, clang::OpenACCAtomicConstruct &);

} // namespace pragmata
