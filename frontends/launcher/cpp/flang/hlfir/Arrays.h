// Array syntax under a directive.
//
// Flang makes loops of most of it. It takes a temporary wherever it cannot tell
// two arrays apart, though, and for each allocatable that is assigned as a
// whole.

#pragma once

#include "Effects.h"
#include "Regions.h"

namespace pragmata::fortran {

/// Makes loops of the assignments and WHEREs that need no temporary.
void lowerArrayStatements(Region &, Effects &);

} // namespace pragmata::fortran
