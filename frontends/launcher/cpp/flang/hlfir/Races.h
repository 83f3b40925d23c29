// The conflicts between iterations that only Fortran's rules reveal. The
// compiler finds those of numbers in plain sight.

#pragma once

#include "Effects.h"
#include "Regions.h"

namespace pragmata::fortran {

/// Keeps `loop` in order if all its iterations write and read one object. It
/// has its copies already, and so have the loops within it.
void findRaces(Region &loop, Effects &);

/// Keeps in order a loop that changes a firstprivate aggregate of `compute`
/// only for its own next iteration to read. The result would depend on the
/// gangs.
void findCarriedCopy(Region &compute, const Variable &, Effects &);

/// Decides what a DO CONCURRENT with no directive promises.
void examineConcurrent(Region &loop, Effects &);

} // namespace pragmata::fortran
