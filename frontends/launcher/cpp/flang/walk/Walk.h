// One walk over flang's parse tree, for all who search or edit it. Each visitor
// of `parser::Walk` takes many seconds to compile, so there is only this one.

#pragma once

#include "flang/Parser/parse-tree.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace pragmata::fortran {

namespace parser = Fortran::parser;

/// The kinds of node that a walk starts from and stops at.
using Node = std::variant<
    parser::AccBeginLoopDirective *, parser::AccClause *,
    parser::AccClauseList *, parser::AccObjectList *, parser::ArrayElement *,
    parser::Block *, parser::CallStmt *, parser::DoConstruct *,
    parser::ExecutionPartConstruct *, parser::Expr *, parser::Keyword *,
    parser::LocalitySpec *, parser::ModuleStmt *, parser::Name *,
    parser::OpenACCAtomicConstruct *, parser::OpenACCCombinedConstruct *,
    parser::OpenACCDeclarativeConstruct *, parser::OpenACCLoopConstruct *,
    parser::OpenACCRoutineConstruct *, parser::Program *,
    parser::SectionSubscript *, parser::SpecificationPart *,
    parser::Statement<parser::AssignmentStmt> *, parser::StructureComponent *,
    parser::UseStmt *>;

/// Shows `enter` each node ahead of its children, which it skips by returning
/// false.
void walk(Node root, llvm::function_ref<bool(Node)> enter);

/// Calls `visit` on each `T` within `tree`.
template <typename T, typename Tree>
void forEach(const Tree &tree, llvm::function_ref<void(T &)> visit) {
  walk(const_cast<Tree *>(&tree), [&](Node node) {
    if (T **found = std::get_if<T *>(&node))
      visit(**found);
    return true;
  });
}

} // namespace pragmata::fortran
