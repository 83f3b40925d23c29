// The variables of `private`, `firstprivate` and `reduction`.
//
// A private scalar becomes a local variable, and so an SSA value. Arrays and
// reductions get a `Copy` marker, and the compiler allocates, initializes and
// combines their copies. What has a descriptor or needs finalizing is assigned
// to an allocatable in each iteration or gang.

#pragma once

#include "Effects.h"
#include "Regions.h"

namespace pragmata::fortran {

/// Whether a `Copy` marker can make the copy of a variable of the region.
bool hasFlatCopy(Region &, Effects &, const Variable &);

/// Gives the scope of `region` its copies.
void copyVariables(Region &region, Effects &);

} // namespace pragmata::fortran
