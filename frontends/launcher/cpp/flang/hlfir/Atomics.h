#pragma once

#include "Regions.h"

namespace pragmata::fortran {

/// Makes the one or two assignments of an `atomic` directive atomic.
void expandAtomic(Region &);

} // namespace pragmata::fortran
