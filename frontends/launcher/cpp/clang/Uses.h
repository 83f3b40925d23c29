// How a statement uses its variables, and how to give it others in their place.

#pragma once

#include "clang/AST/Expr.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace clang {
class OpenACCClause;
} // namespace clang

namespace pragmata {

struct Use {
  /// One expression that names the variable.
  clang::DeclRefExpr *reference = nullptr;
  bool isRead = false, isWritten = false, isAddressed = false;
  /// Whether some address of it, or reference to it, is not `const`.
  bool isExposed = false;
  /// Whether an `atomic` directive accesses it.
  bool isAtomic = false;
  /// Whether a loop reduces it that stands in no other loop directive.
  bool isReducedOutermost = false;
  /// Whether a loop reduces it, and whether it is assigned outside that loop.
  bool isReduced = false, isAssignedApart = false;
  /// Whether an inner directive lists it, and whether one has it as a counter.
  bool isListed = false, isCounter = false;
};

/// The uses of the variables that are declared outside a statement.
struct Uses {
  explicit Uses(clang::Stmt *);

  llvm::MapVector<clang::VarDecl *, Use> variables;
  /// Whether it calls a function that may access global variables.
  bool hasCalls = false;
  /// The types of the scalars that it reaches through a reference or as `*p`.
  llvm::DenseSet<const clang::Type *> indirectTypes;
};

/// The variable of which `expression` is all or a part.
clang::VarDecl *baseVariable(clang::Expr *expression);

/// What the clause lists, if it is `private`, `firstprivate` or `reduction`.
llvm::ArrayRef<clang::Expr *> copiedBy(const clang::OpenACCClause &);

/// The variable that the increment of a `for` loop changes.
clang::Expr *counterOf(clang::Stmt *loop);

/// The body of a loop, or null for any other statement.
clang::Stmt **bodyOf(clang::Stmt *);

/// Calls `visit` on what a statement evaluates. That includes the clauses of a
/// directive apart from data clauses, but not the body of a lambda.
void forEachChild(clang::Stmt *,
                  llvm::function_ref<void(clang::Stmt *&)> visit);

/// Whether `statement` reaches the global or the member `variable` where no
/// substitution does: in a lambda, or if `inCallees`, in a function of this
/// file.
bool hides(const clang::ASTContext &, clang::Stmt *statement,
           clang::Expr *variable, bool inCallees);

bool areSame(const clang::ASTContext &, clang::Expr *, clang::Expr *);

/// Replaces each `old` in `statement`. Returns whether there was any.
bool substitute(const clang::ASTContext &, clang::Stmt *&statement,
                clang::Expr *old, clang::Expr *replacement);

} // namespace pragmata
