// The scalars that no clause copies.
//
// Fortran passes everything by reference, so to LLVM most scalars have escaped.
// Each gets a local variable in its place that no callee sees, and so becomes
// an SSA value. The raiser then finds what loops carry, as it does for C.

#pragma once

#include "Effects.h"
#include "Regions.h"

namespace pragmata::fortran {

/// Lets an associate name for a whole scalar be that scalar.
void resolveAssociateNames(mlir::func::FuncOp);

/// Fills `region.live`, ahead of all edits of its function.
void findLiveScalars(Region &region, Effects &);

/// For a compute construct, or a loop that stands in no other region.
void shadowScalars(Region &, Effects &, unsigned &nextId);

} // namespace pragmata::fortran
