// What flang's checks know of procedures, and its lowering does not keep.

#pragma once

#include "Source.h"

#include "llvm/ADT/DenseSet.h"

namespace pragmata::fortran {

/// Records the intents and the `routine` directives of all procedures that the
/// source defines or calls. Returns those that may run within a construct.
llvm::DenseSet<const semantics::Symbol *> describeProcedures(const Source &);

/// Names the cause, if the source uses a module that gfortran has written.
void checkModules(const Source &);

/// The name in the object file of a procedure or a variable.
std::string symbolOf(const Source &, const semantics::Symbol &);

} // namespace pragmata::fortran
