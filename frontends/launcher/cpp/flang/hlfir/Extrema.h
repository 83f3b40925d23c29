// Maxima and minima of reals.
//
// Flang computes them by comparisons, whose result depends on where a NaN
// stands. Fortran leaves that open, so they may as well drop NaNs, and are then
// the same in any order.

#pragma once

#include "Effects.h"
#include "Regions.h"

namespace pragmata::fortran {

/// Lets `maxval` and `minval` drop NaNs, and under `kernels` or an OpenMP
/// `reduction` also the scalars in which a loop does nothing but keep a maximum
/// or a minimum.
void lowerExtrema(Region &, Effects &);

} // namespace pragmata::fortran
