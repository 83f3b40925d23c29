#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace pragmata::fortran {

/// Gives `module` its own copy of each of OpenACC's routines that it calls, so
/// that its object needs no library.
void linkLibrary(llvm::Module &module);

} // namespace pragmata::fortran
