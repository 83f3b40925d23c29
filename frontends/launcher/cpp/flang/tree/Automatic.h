// Finds the statements that `--auto` takes.

#pragma once

#include "Hints.h"

namespace pragmata::fortran {

/// Whether `statement` is a counted loop or an assignment to a matrix, has no
/// directive, and only computes. A loop that calls subroutines or prints stays
/// as it is, and the nests within it count instead.
bool isPlainNest(const Source &, const Hints &,
                 const parser::ExecutionPartConstruct &statement);

} // namespace pragmata::fortran
