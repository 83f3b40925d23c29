// The output of `-E`, which CMake and `-save-temps` compile in place of the
// source. Flang's prescanner leaves out the hints that it takes for comments.

#pragma once

#include "flang/Frontend/CompilerInstance.h"

namespace pragmata::fortran {

/// Puts those hints back in `text`, which `flang` has made of the source that
/// it has prescanned.
std::string restoreHints(llvm::StringRef text,
                         Fortran::frontend::CompilerInstance &flang);

} // namespace pragmata::fortran
