// Kernels across files. A kernel must have its routines inlined, so an object
// carries its routines as bitcode, and likewise each construct that calls a
// routine of another file. `pragmata link` compiles those constructs.

#pragma once

#include "Outline.h"

namespace pragmata {

/// Embeds the routines that other files can call.
void exportRoutines(llvm::Module &);

/// Embeds the units of `outliner` that lack a routine, and leaves of each only
/// a declaration.
void deferUnits(llvm::Module &, Outliner &outliner, unsigned level);

} // namespace pragmata
