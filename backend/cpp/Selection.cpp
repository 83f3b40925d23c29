// Works around bugs and gaps in LLVM's x86 instruction selection.

#include "Pipeline.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace {

/// x86 has non-temporal loads only for aligned vectors. Its selector ignores
/// the mark on others, but crashes if one is, or becomes, one or two bytes
/// wide.
void dropUselessNonTemporal(LoadInst &load) {
  uint64_t size = load.getDataLayout().getTypeStoreSize(load.getType());
  bool staysWide = load.getType()->isFloatingPointTy() && size >= 4 &&
                   none_of(load.users(), IsaPred<BitCastInst>);
  bool isAlignedVector =
      load.getType()->isVectorTy() && size >= 16 && load.getAlign() >= size;
  if (!staysWide && !isAlignedVector)
    load.setMetadata(LLVMContext::MD_nontemporal, nullptr);
}

/// With AVX-512, LLVM 22 folds a truncation into a masked store, and then
/// forgets it if the mask is one constant lane: the wide element is stored. A
/// second use of the value, which costs no instruction, prevents the folding.
void preventTruncatingStore(IntrinsicInst &store) {
  Value *value = store.getArgOperand(0);
  Type *element = value->getType()->getScalarType();
  if (!isa<Constant>(value) && element->isIntegerTy() &&
      is_contained({8U, 16U, 32U}, element->getIntegerBitWidth()))
    IRBuilder<>(store.getNextNode())
        .CreateIntrinsic(Intrinsic::fake_use, {}, {value});
}

/// LLVM splices two AVX-512 registers with one `valign` only if they hold
/// integers. A second use keeps it from folding the casts away.
void spliceAsIntegers(ShuffleVectorInst &shuffle) {
  Type *type = shuffle.getType();
  int start = 0;
  if (!type->isFPOrFPVectorTy() || type->getPrimitiveSizeInBits() != 512 ||
      type->getScalarSizeInBits() < 32 || !shuffle.isSplice(start))
    return;
  IRBuilder<> builder(&shuffle);
  Type *integers = VectorType::getInteger(shuffle.getType());
  Value *spliced = builder.CreateShuffleVector(
      builder.CreateBitCast(shuffle.getOperand(0), integers),
      builder.CreateBitCast(shuffle.getOperand(1), integers),
      shuffle.getShuffleMask());
  builder.CreateIntrinsic(Intrinsic::fake_use, {}, {spliced});
  shuffle.replaceAllUsesWith(builder.CreateBitCast(spliced, type));
  shuffle.eraseFromParent();
}

bool isChoice(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return isa<SelectInst>(instruction) ||
         (call && is_contained({Intrinsic::minimum, Intrinsic::maximum,
                                Intrinsic::minnum, Intrinsic::maxnum,
                                Intrinsic::minimumnum, Intrinsic::maximumnum},
                               call->getIntrinsicID()));
}

/// LLVM 22 makes a masked store of `a[i] = c ? a[i] : x`, which takes some
/// processors ten times as long as a plain one. It expands a maximum or a
/// minimum to such a choice, too. A fence hides the choice.
void preventMaskedStore(StoreInst &store) {
  auto *choice = dyn_cast<Instruction>(store.getValueOperand());
  auto isOld = [&](Value *value) {
    return getLoadStorePointerOperand(value) == store.getPointerOperand();
  };
  if (choice && isChoice(*choice) && choice->getType()->isVectorTy() &&
      choice->getType()->isFPOrFPVectorTy() &&
      any_of(choice->operands(), isOld))
    store.setOperand(0, IRBuilder<>(&store).CreateArithmeticFence(
                            choice, choice->getType()));
}

/// A short loop that straddles two blocks of the instruction cache takes up to
/// a fifth longer, and LLVM aligns loops only to 16 bytes.
void alignInnermostLoops(Function &function) {
  if (function.isDeclaration() || function.hasOptSize() ||
      function.hasOptNone())
    return;
  DominatorTree tree(function);
  LoopInfo loops(tree);
  for (Loop *loop : loops.getLoopsInPreorder())
    if (loop->isInnermost() && !findOptionMDForLoop(loop, "llvm.loop.align"))
      addStringMetadataToLoop(loop, "llvm.loop.align", 32);
}

} // namespace

extern "C" void pragmataPrepareForSelection(LLVMModuleRef raw) {
  Module &module = *unwrap(raw);
  if (!module.getTargetTriple().isX86())
    return;
  for_each(module, alignInnermostLoops);
  for (Function &function : module)
    for (Instruction &instruction :
         make_early_inc_range(instructions(function)))
      if (auto *load = dyn_cast<LoadInst>(&instruction))
        dropUselessNonTemporal(*load);
      else if (auto *store = dyn_cast<StoreInst>(&instruction))
        preventMaskedStore(*store);
      else if (auto *shuffle = dyn_cast<ShuffleVectorInst>(&instruction))
        spliceAsIntegers(*shuffle);
      else if (auto *call = dyn_cast<IntrinsicInst>(&instruction);
               call && call->getIntrinsicID() == Intrinsic::masked_store)
        preventTruncatingStore(*call);
}
