// Makes a nest of simple loops of a DO CONCURRENT.

#pragma once

#include "Marks.h"

namespace pragmata::fortran {

/// Leaves `loop` with one index and no mask or locality, and the other indices
/// in loops within it. Its locality goes to `marks`. Returns how many loops it
/// has become.
unsigned simplifyConcurrent(parser::DoConstruct &loop, Marks &marks);

/// The variables in the `reduce` of each DO CONCURRENT in `block`.
std::vector<const semantics::Symbol *> reducedIn(const parser::Block &block);

/// Lets a DO CONCURRENT that runs in order update the variables of its `reduce`
/// themselves.
void dropReductions(parser::DoConstruct &);

} // namespace pragmata::fortran
