#include "Automatic.h"

#include "flang/Evaluate/tools.h"
#include "flang/Parser/tools.h"

using namespace pragmata;
using namespace pragmata::fortran;

namespace {

bool onlyComputes(const Source &, const Hints &, const parser::Block &);

/// Whether it calls an intrinsic such as `sum` or `matmul`, which `kernels` may
/// reorder and would take long to schedule.
bool transformsArrays(const Source &source,
                      const parser::AssignmentStmt &statement) {
  bool isFound = false;
  forEach<parser::Name>(
      std::get<parser::Expr>(statement.t), [&](const parser::Name &name) {
        isFound |=
            name.symbol &&
            name.symbol->attrs().test(semantics::Attr::INTRINSIC) &&
            source.context().intrinsics().GetIntrinsicClass(name.ToString()) ==
                evaluate::IntrinsicClass::transformationalFunction;
      });
  return isFound;
}

/// An assignment of numbers that calls only pure and elemental functions.
const evaluate::Assignment *
plainAssignment(const Source &source, const parser::AssignmentStmt &statement) {
  const evaluate::Assignment *assignment = semantics::GetAssignment(statement);
  if (!assignment || transformsArrays(source, statement) ||
      !std::holds_alternative<evaluate::Assignment::Intrinsic>(assignment->u))
    return nullptr;
  evaluate::FoldingContext &folding = source.context().foldingContext();
  auto type = assignment->lhs.GetType();
  return type && type->category() != Fortran::common::TypeCategory::Character &&
                 type->category() != Fortran::common::TypeCategory::Derived &&
                 !evaluate::FindImpureCall(folding, assignment->rhs)
             ? assignment
             : nullptr;
}

bool onlyComputes(const Source &source, const parser::ActionStmt &action) {
  if (const auto *branch = parser::Unwrap<parser::IfStmt>(action))
    return onlyComputes(source, std::get<1>(branch->t).statement);
  if (const auto *assignment = parser::Unwrap<parser::AssignmentStmt>(action))
    return plainAssignment(source, *assignment);
  return parser::Unwrap<parser::ContinueStmt>(action) ||
         parser::Unwrap<parser::CycleStmt>(action) ||
         parser::Unwrap<parser::ExitStmt>(action);
}

bool onlyComputes(const Source &source, const Hints &hints,
                  const parser::ExecutionPartConstruct &statement) {
  auto isPlain = [&](const auto &part) {
    return onlyComputes(source, hints, std::get<parser::Block>(part.t));
  };
  if (const auto *action = parser::Unwrap<parser::ActionStmt>(statement))
    return onlyComputes(source, *action);
  if (const auto *loop = parser::Unwrap<parser::DoConstruct>(statement))
    return !hints.precede(source.lineOf(std::get<0>(loop->t).source)) &&
           isPlain(*loop);
  if (const auto *block = parser::Unwrap<parser::BlockConstruct>(statement))
    return isPlain(*block);
  if (const auto *block = parser::Unwrap<parser::AssociateConstruct>(statement))
    return isPlain(*block);
  const auto *branch = parser::Unwrap<parser::IfConstruct>(statement);
  return branch && isPlain(*branch) &&
         llvm::all_of(std::get<2>(branch->t), isPlain) &&
         (!std::get<3>(branch->t) || isPlain(*std::get<3>(branch->t)));
}

bool onlyComputes(const Source &source, const Hints &hints,
                  const parser::Block &block) {
  return llvm::all_of(block, [&](const auto &statement) {
    return onlyComputes(source, hints, statement);
  });
}

} // namespace

bool fortran::isPlainNest(const Source &source, const Hints &hints,
                          const parser::ExecutionPartConstruct &statement) {
  if (const auto *loop = parser::Unwrap<parser::DoConstruct>(statement))
    return loop->IsDoNormal() && onlyComputes(source, hints, statement);
  const auto *written = parser::Unwrap<parser::AssignmentStmt>(statement);
  const auto *assignment =
      written ? plainAssignment(source, *written) : nullptr;
  return assignment && assignment->lhs.Rank() > 1;
}
