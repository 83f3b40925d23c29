// Keeps from LLVM's instruction selectors what they would crash on.

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace {

/// x86 has non-temporal loads only for aligned vectors. Its selector ignores
/// the mark on others, but crashes if one is, or becomes, one or two bytes
/// wide.
void dropUselessNonTemporal(LoadInst &load) {
  uint64_t size = load.getDataLayout().getTypeStoreSize(load.getType());
  if (!load.getType()->isVectorTy() || size < 16 || load.getAlign() < size)
    load.setMetadata(LLVMContext::MD_nontemporal, nullptr);
}

} // namespace

extern "C" void pragmataPrepareForSelection(LLVMModuleRef raw) {
  Module &module = *unwrap(raw);
  if (!module.getTargetTriple().isX86())
    return;
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (auto *load = dyn_cast<LoadInst>(&instruction))
        dropUselessNonTemporal(*load);
}
