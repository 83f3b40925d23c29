// Fusion of consecutive array statements, so that they share one launch and
// find each column in the cache.
//
//   a(:, 2:n - 1) = b(:, 3:n)        do j = 1, n
//   where (b < 0) a = 0         =>     if (1 < j < n) a(:, j) = b(:, j + 1)
//                                      where (b(:, j) < 0) a(:, j) = 0
//
// They are fused only if all that one writes and the other accesses is in the
// same column, so the iterations stay independent.

#pragma once

#include "../Directives.h"
#include "Ir.h"

namespace pragmata::fortran {

/// `statements` are the outermost loops that array statements have become.
/// `row` is that of their construct.
void fuseStatements(llvm::ArrayRef<fir::DoLoopOp> statements, Row &row);

} // namespace pragmata::fortran
