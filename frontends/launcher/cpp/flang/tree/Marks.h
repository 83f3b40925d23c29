// Builds the statements that stand for a directive. Directives.h shows them.

#pragma once

#include "Source.h"

#include "llvm/ADT/MapVector.h"

namespace pragmata::fortran {

/// One name for each variable that some code uses and does not declare, as it
/// resolves just outside that code.
using Names = llvm::MapVector<const semantics::Symbol *, parser::Name>;
Names namesIn(const parser::Block &);

/// The symbol that `name` stands for, wherever it was declared.
const semantics::Symbol *ultimateOf(const parser::Name &name);

template <typename T> parser::ExecutionPartConstruct constructOf(T &&node) {
  return parser::ExecutionPartConstruct(parser::ExecutableConstruct(
      Fortran::common::Indirection<T>(std::forward<T>(node))));
}

template <typename T>
parser::Statement<T> statementOf(T &&node, parser::CharBlock place) {
  parser::Statement<T> statement(std::nullopt, std::forward<T>(node));
  statement.source = place;
  return statement;
}

/// A call of the external subroutine `name`. It gets `numbers` by value, and
/// then `value` or else 0, all as 64-bit integers.
parser::ExecutionPartConstruct callOf(const Source &, parser::CharBlock place,
                                      llvm::StringRef name,
                                      llvm::ArrayRef<int64_t> numbers,
                                      parser::Expr *value = nullptr);

/// Makes `body` run only if `condition` holds.
void guard(parser::Block &body, parser::ScalarLogicalExpr &&condition,
           parser::CharBlock place);

class Marks {
public:
  Marks(const Source &, parser::CharBlock place, Directive);

  /// Has `value` evaluated ahead of the directive, and returns its term.
  llvm::json::Value operand(parser::Expr &value);
  void list(Listed, parser::Designator &&);
  void list(Listed, const parser::Name &);
  /// Lists an array, and returns the term for its address. No `operand`
  /// follows.
  llvm::json::Value address(Listed, const parser::Name &);
  parser::ExecutionPartConstruct mark(Mark) const;
  /// Puts `body` between the marks, behind the operands.
  parser::Block enclose(parser::Block &&body);

  Directive &directive;

private:
  const Source &source;
  parser::CharBlock place;
  int64_t id;
  unsigned operands = 0;
  parser::Block values, variables;
};

} // namespace pragmata::fortran
