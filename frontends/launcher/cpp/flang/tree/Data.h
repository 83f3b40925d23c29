// Data clauses and queues, for a program that drives devices.

#pragma once

#include "Marks.h"

namespace pragmata::fortran {

/// Gives `marks` what the runtime must know of `clauses`. `kind` is the first
/// of the directive's words.
void addData(const Source &, Marks &marks, llvm::StringRef kind,
             parser::AccClauseList &clauses);

/// Has the directive wait for some queues, or without `argument` for all.
void addWait(const Source &, Marks &,
             std::optional<parser::AccWaitArgument> &argument);

/// Lists the arrays and records that a compute construct uses.
void addKnown(Marks &, const Names &used, bool isDefaultPresent);

/// Lists the components of those records that `body` names, apart from
/// pointers.
void addMembers(Marks &, const Names &used, const parser::Block &body);

/// Has the variables of a `declare` directive that last as long as the program
/// kept on every device, and takes them out of `clauses`.
void declareGlobals(const Source &, const Row &,
                    parser::AccClauseList &clauses);

} // namespace pragmata::fortran
