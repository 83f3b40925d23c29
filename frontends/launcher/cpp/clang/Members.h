// The members of structs that a statement names.

#pragma once

#include "Uses.h"

namespace pragmata {

/// Some bytes of the struct that `owner` is or points to.
struct Member {
  clang::Expr *owner;
  int64_t offset, bytes;
  bool isWhole;
};

/// Those of `this` and of the variables in `uses`, apart from pointers.
llvm::SmallVector<Member> membersIn(const clang::ASTContext &, clang::Stmt *,
                                    const Uses &uses);

/// Whether `sizeof` covers all of an object.
bool hasSize(clang::QualType);

} // namespace pragmata
