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

bool asksToVectorize(const Function &function) {
  return any_of(function, [](const BasicBlock &block) {
    MDNode *id = block.getTerminator()->getMetadata(LLVMContext::MD_loop);
    return id && findOptionMDForLoopID(id, "llvm.loop.vectorize.enable");
  });
}

/// Replaces GVN where that is skipped.
struct GVNWithoutLoadPRE : PassInfoMixin<GVNWithoutLoadPRE> {
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    if (!asksToVectorize(function))
      return PreservedAnalyses::all();
    return GVNPass(GVNOptions().setLoadInLoopPRE(false))
        .run(function, analyses);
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
  return pass != "GVNPass" || !function || !asksToVectorize(**function);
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
