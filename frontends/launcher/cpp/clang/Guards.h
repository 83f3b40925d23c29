// Questions about the processor, and the branches that may rely on an answer.

#pragma once

#include "Builder.h"
#include "Directives.h"

#include <set>

namespace pragmata {

/// Those of one function.
class Guards {
public:
  using Features = std::set<std::string>;

  Guards(const Builder &builder, Directives &directives)
      : builder(builder), directives(directives) {}

  /// A marker that does what `call` does, if that asks a question.
  clang::Expr *replaceQuery(clang::CallExpr &call);
  /// The features that are there if `condition` has the value `truth`. Its
  /// queries have been replaced.
  Features grantedBy(clang::Expr *condition, bool truth) const;

  /// Returns the fields of the marker around `branch`, unless it needs none.
  /// `features` are then granted until `leave`.
  std::optional<llvm::json::Object> enter(clang::Stmt *branch,
                                          const Features &features);
  void leave() { granted.pop_back(); }
  /// Notes a call that needs features which no guard grants it.
  void check(clang::CallExpr &);
  /// Makes clang accept the guarded intrinsics.
  void finish();

private:
  llvm::StringMap<bool> featuresWith(const Features &) const;
  bool canRun(clang::CallExpr &, const llvm::StringMap<bool> &) const;
  bool needsMore(clang::Stmt *, const llvm::StringMap<bool> &) const;

  Builder builder;
  Directives &directives;
  llvm::DenseMap<clang::Expr *, Features> queries;
  /// What the enclosing guards grant, up to each of them.
  std::vector<Features> granted = {{}};
  /// What guards grant to intrinsics anywhere in the function.
  Features needed;
  llvm::SmallVector<std::pair<clang::CallExpr *, Features>> calls;
};

} // namespace pragmata
