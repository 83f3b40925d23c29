#include "Hints.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Scalar/GVN.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace pragmata {
namespace {

bool asksToVectorize(const BasicBlock &latch) {
  MDNode *id = latch.getTerminator()->getMetadata(LLVMContext::MD_loop);
  MDNode *option =
      id ? findOptionMDForLoopID(id, "llvm.loop.vectorize.enable") : nullptr;
  return option && option->getNumOperands() == 2 &&
         !mdconst::extract<ConstantInt>(option->getOperand(1))->isZero();
}

/// Replaces GVN where that is skipped. Only the nests that have no such hint
/// get their partially redundant loads removed.
struct GVNWithoutLoadPRE : PassInfoMixin<GVNWithoutLoadPRE> {
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    if (none_of(function, asksToVectorize))
      return PreservedAnalyses::all();
    analyses.invalidate(
        function,
        GVNPass(GVNOptions().setLoadInLoopPRE(false)).run(function, analyses));

    SmallVector<WeakVH> shielded;
    bool hasOthers = false;
    for (Loop *nest : analyses.getResult<LoopAnalysis>(function)) {
      bool isHinted =
          any_of(make_pointee_range(nest->blocks()), asksToVectorize);
      hasOthers |= !isHinted && !nest->isInnermost();
      for (BasicBlock *block : nest->blocks())
        for (Instruction &instruction : *block)
          if (auto *load = dyn_cast<LoadInst>(&instruction);
              load && isHinted && !load->isVolatile())
            shielded.push_back(load);
    }
    if (!hasOthers)
      return PreservedAnalyses::all();
    // GVN leaves a volatile load alone.
    auto shield = [&](bool isOn) {
      for (Value *load : shielded)
        if (load)
          cast<LoadInst>(load)->setVolatile(isOn);
    };
    shield(true);
    GVNPass().run(function, analyses);
    shield(false);
    return PreservedAnalyses::none();
  }
};

/// With `parallel_accesses` the vectorizer checks no dependences, even within
/// an iteration, yet it moves strided accesses into interleave groups. Where
/// one could cross an access to the same memory, this drops the annotation, so
/// that the vectorizer checks.
struct KeepOrderWithinIteration : PassInfoMixin<KeepOrderWithinIteration> {
  struct Access {
    Instruction *instruction;
    /// The object that it strides through, if it skips elements.
    const SCEV *strided;
  };

  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
    bool changed = false;
    for (Loop *loop : loops.getLoopsInPreorder()) {
      if (!loop->isInnermost() || !loop->isAnnotatedParallel())
        continue;
      auto &scev = analyses.getResult<ScalarEvolutionAnalysis>(function);
      auto &aliases = analyses.getResult<AAManager>(function);
      auto accesses = collect(*loop, loops, scev);
      if (Instruction *crossed = findCrossed(accesses, aliases)) {
        crossed->setMetadata(LLVMContext::MD_access_group, nullptr);
        changed = true;
      }
    }
    return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

  static SmallVector<Access> collect(Loop &loop, LoopInfo &loops,
                                     ScalarEvolution &scev) {
    PredicatedScalarEvolution predicated(scev, loop);
    LoopBlocksRPO blocks(&loop);
    blocks.perform(&loops);
    SmallVector<Access> accesses;
    for (BasicBlock *block : blocks)
      for (Instruction &instruction : *block) {
        Value *pointer = getLoadStorePointerOperand(&instruction);
        if (!pointer)
          continue;
        const SCEVAddRecExpr *addRec = predicated.getAsAddRec(pointer);
        const auto *step =
            addRec ? dyn_cast<SCEVConstant>(addRec->getStepRecurrence(scev))
                   : nullptr;
        TypeSize size = instruction.getDataLayout().getTypeAllocSize(
            getLoadStoreType(&instruction));
        bool skips =
            step && step->getAPInt().abs().ugt(size.getKnownMinValue());
        accesses.push_back(
            {&instruction, skips ? scev.getPointerBase(addRec) : nullptr});
      }
    return accesses;
  }

  /// Loads move to the first of their group, and stores to the last.
  static Instruction *findCrossed(ArrayRef<Access> accesses,
                                  AAResults &aliases) {
    for (const Access &moved : accesses) {
      if (!moved.strided)
        continue;
      bool isStore = isa<StoreInst>(moved.instruction);
      Instruction *conflict = nullptr;
      for (const Access *other = &moved;
           other != (isStore ? &accesses.back() : &accesses.front());) {
        other += isStore ? 1 : -1;
        bool isOtherStore = isa<StoreInst>(other->instruction);
        if (conflict && isOtherStore == isStore &&
            other->strided == moved.strided)
          return conflict;
        if ((isStore || isOtherStore) &&
            !aliases.isNoAlias(MemoryLocation::get(moved.instruction),
                               MemoryLocation::get(other->instruction)))
          conflict = other->instruction;
      }
    }
    return nullptr;
  }
};

} // namespace
} // namespace pragmata

bool pragmata::preservesHints(StringRef pass, Any unit) {
  if (const auto *loop = any_cast<const Loop *>(&unit))
    return pass != "LoopFullUnrollPass" ||
           hasVectorizeTransformation(*loop) != TM_ForcedByUser;
  const auto *function = any_cast<const Function *>(&unit);
  return pass != "GVNPass" || !function || none_of(**function, asksToVectorize);
}

void pragmata::protectHints(PassBuilder &builder) {
  builder.registerScalarOptimizerLateEPCallback(
      [](FunctionPassManager &passes, OptimizationLevel level) {
        if (level.getSpeedupLevel() > 1)
          passes.addPass(GVNWithoutLoadPRE());
      });
  builder.registerVectorizerStartEPCallback(
      [](FunctionPassManager &passes, OptimizationLevel) {
        passes.addPass(KeepOrderWithinIteration());
      });
}
