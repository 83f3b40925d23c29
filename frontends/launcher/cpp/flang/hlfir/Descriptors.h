// Descriptors behind subscripts or other descriptors, as in `tiles(t)%density`.
//
// They may not exist where no loop runs, so the code that loads them ahead of
// time tests each step on its way.

#pragma once

#include "Effects.h"

namespace pragmata::fortran {

/// Loads them at `ahead`, if `extent` changes no descriptor at all.
void hoistNestedDescriptors(const Extent &extent, const Builder &ahead,
                            Effects &);

} // namespace pragmata::fortran
