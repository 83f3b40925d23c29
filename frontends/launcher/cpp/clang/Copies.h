// OpenACC's private, firstprivate and reduction variables.
//
// A private scalar or small object becomes a local variable, and so an SSA
// value. Arrays and reductions get a `Copy` marker, and the compiler allocates,
// initializes and combines their copies.

#pragma once

#include "Builder.h"
#include "Uses.h"

namespace pragmata {

/// The code that a directive adds around its body:
/// `ahead; begin { head; body; tail } end; after`.
struct Frame {
  void substitute(clang::Expr *old, clang::Expr *replacement) const;
  /// Whether a copy can take the place of `variable`. It cannot if a lambda or,
  /// unless `isRead`, a callee names the variable itself. The directive then
  /// runs in order.
  bool canReplace(clang::Expr *variable, bool isRead = false);

  Builder builder;
  unsigned id;
  /// The statements that use the copies.
  llvm::SmallVector<clang::Stmt **> scope;
  Statements ahead = {}, head = {}, tail = {}, after = {};
  /// Why the directive must run on one thread, if it must.
  std::string inOrder = {};
  llvm::SmallVector<clang::Expr *> copied = {};
};

/// Gives the body its own copy of each variable that `clause` lists, except for
/// `skipped`. `isLocal` tells the variables that no two gangs share.
void copyVariables(Frame &, const clang::OpenACCClause &clause,
                   llvm::ArrayRef<clang::Expr *> skipped,
                   llvm::function_ref<bool(clang::VarDecl *)> isLocal);

/// Gives the body a local variable in place of `variable`, with the value
/// `initial`, and returns it.
clang::Expr *shadow(Frame &, Statements &declarations, clang::Expr *variable,
                    clang::Expr *initial);

/// Applies the implicit rules of a compute construct to the scalar `variable`.
/// A shared one keeps what the construct writes. Another is firstprivate.
void copyScalar(Frame &, clang::VarDecl *variable, const Use &, bool isShared,
                bool mayBeAliased);

} // namespace pragmata
