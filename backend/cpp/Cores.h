#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace pragmata {
/// If `module` starts threads, lets ACC_NUM_CORES say how many, as it is
/// loaded.
void obeyNumCores(llvm::Module &module);
} // namespace pragmata
