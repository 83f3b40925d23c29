// What Fortran's rules for aliasing say of a region, and LLVM cannot know.

#pragma once

#include "Effects.h"
#include "Regions.h"

namespace pragmata::fortran {

/// Loads ahead of `region` the descriptors and components that it cannot
/// change.
void hoistInvariants(Region &region, Effects &);

/// Tells the raiser which arrays of `region` cannot overlap.
void markDistinctArrays(Region &region);

} // namespace pragmata::fortran
