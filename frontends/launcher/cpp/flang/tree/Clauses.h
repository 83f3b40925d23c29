// The clauses of OpenACC's directives.

#pragma once

#include "Marks.h"

#include "flang/Parser/tools.h"

namespace pragmata::fortran {

/// Which of the clauses of a directive a construct takes.
enum class Share : uint8_t { All, OfCompute, OfLoop };

/// Gives `marks` its share of `clauses`, and empties those. `used` has the
/// variables of its code. Returns how many nested loops the clauses govern.
unsigned addClauses(const Source &, Marks &marks,
                    parser::AccClauseList &clauses, Share, const Names &used);

/// The variables of a COMMON block, or else the one that holds `object`.
std::vector<const semantics::Symbol *>
membersOf(const Source &, const parser::AccObject &object);

/// A number, or an operand of `marks`. With no `value` it is a star.
llvm::json::Value termOf(const Source &, Marks &marks, parser::Expr *value);

template <typename Wrapped>
llvm::json::Value termOf(const Source &source, Marks &marks, Wrapped &wrapped) {
  return termOf(
      source, marks,
      const_cast<parser::Expr *>(parser::Unwrap<parser::Expr>(wrapped)));
}

/// The variables that `objects` are all or a part of.
std::vector<const semantics::Symbol *>
variablesOf(const Source &, const parser::AccObjectList &objects);

std::string operationOf(const parser::ReductionOperator &);

llvm::json::Object bareClause(llvm::StringRef name);

template <typename Clause, typename List> auto *findClause(List &clauses) {
  decltype(std::get_if<Clause>(&clauses.v.front().u)) found = nullptr;
  for (auto &clause : clauses.v)
    found = found ? found : std::get_if<Clause>(&clause.u);
  return found;
}

} // namespace pragmata::fortran
