// Argument promotion for OpenMP regions. A region gets its values through a
// struct of pointers to the forking thread's stack. That thread has just
// written both, so every other thread starts with two cache misses. libomp
// keeps a fork's own arguments with the team, and writes them only when they
// change.

#pragma once

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace pragmata {
/// Makes the values that a region only reads into arguments of its fork.
void forkByValue(llvm::PassBuilder &);
} // namespace pragmata
