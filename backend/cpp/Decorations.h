// SPIR-V decorations on the pointer operands of instructions.

#ifndef PRAGMATA_DECORATIONS_H
#define PRAGMATA_DECORATIONS_H

#include "llvm/IR/Module.h"
#include "llvm/IR/ValueHandle.h"

namespace pragmata {

/// While it lives, an opaque call replaces each decorated instruction. LLVM
/// drops unknown metadata when it retypes, merges or sinks an access.
class DecorationShield {
public:
  explicit DecorationShield(llvm::Module &module);
  DecorationShield(const DecorationShield &) = delete;
  DecorationShield &operator=(const DecorationShield &) = delete;
  ~DecorationShield();

private:
  /// Each stub, with the instruction that it hides.
  std::vector<std::pair<llvm::WeakVH, llvm::Instruction *>> hidden;
};

} // namespace pragmata

#endif
