// A `Copy` marker takes only contiguous arrays.

#pragma once

#include "Effects.h"
#include "Regions.h"

namespace pragmata::fortran {

/// Makes contiguous, while `region` runs, the arrays of which it or a directive
/// within it makes copies.
void packArrays(Region &region, Effects &);

} // namespace pragmata::fortran
