// Flang computes `norm2` in its runtime library, which a kernel lacks.

#pragma once

#include "Regions.h"

namespace pragmata::fortran {

/// Replaces the calls for the norms of whole arrays by loops.
void lowerNorms(Region &);

} // namespace pragmata::fortran
