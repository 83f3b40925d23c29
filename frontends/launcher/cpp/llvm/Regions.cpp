#include "Regions.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace pragmata;

namespace {

/// CodeExtractor stores a result where it is defined, perhaps in every
/// iteration. This stores it once, on the way out.
void storeResultsLast(Function &function, ArrayRef<Value *> results) {
  IRBuilder<> builder(function.getContext());
  for (auto [index, result] : enumerate(results)) {
    Argument *out =
        function.getArg(function.arg_size() - results.size() + index);
    builder.SetInsertPoint(function.getEntryBlock().begin());
    Value *slot = builder.CreateAlloca(result->getType());
    out->replaceAllUsesWith(slot);
    for (BasicBlock &block : function)
      if (isa<ReturnInst>(block.getTerminator())) {
        builder.SetInsertPoint(block.getTerminator());
        builder.CreateStore(builder.CreateLoad(result->getType(), slot), out);
      }
  }
}

/// CodeExtractor refuses `llvm.eh.typeid.for`, whose numbers hold within one
/// function. They do here, since a whole `try` statement moves.
class TypeIdDisguise {
public:
  explicit TypeIdDisguise(ArrayRef<BasicBlock *> blocks) {
    for (BasicBlock *block : blocks)
      for (Instruction &instruction : *block)
        if (auto *call = dyn_cast<CallInst>(&instruction);
            call && call->getIntrinsicID() == Intrinsic::eh_typeid_for) {
          calls.emplace_back(call, call->getCalledOperand());
          call->setCalledOperand(
              PoisonValue::get(call->getCalledOperand()->getType()));
        }
  }
  ~TypeIdDisguise() {
    for (auto [call, callee] : calls)
      call->setCalledOperand(callee);
  }

private:
  SmallVector<std::pair<CallInst *, Value *>> calls;
};

} // namespace

void Region::delimitAll(Function &function) {
  for (const Marker &marker : Marker::allIn(function))
    if (marker.beginsRegion())
      marker.call->getParent()->splitBasicBlock(marker.call);
    else if (marker.kind == MarkerKind::End)
      marker.call->getParent()->splitBasicBlock(marker.call->getNextNode());
}

Region::Region(const Marker &begin, LandingPads pads) {
  BasicBlock *start = begin.call->getParent();
  SmallVector<BasicBlock *> roots = {&start->getParent()->getEntryBlock()};
  for (BasicBlock &block : *start->getParent()) {
    Instruction *last = block.getTerminator()->getPrevNode();
    auto end = last ? Marker::of(*last) : std::nullopt;
    if (end && end->kind == MarkerKind::End && end->id == begin.id)
      append_range(roots, successors(&block));
    else if (pads == WithoutPads && block.isEHPad())
      roots.push_back(&block);
  }
  df_iterator_default_set<BasicBlock *> seen;
  seen.insert(start);
  for (BasicBlock *root : roots)
    for (BasicBlock *outside : depth_first_ext(root, seen))
      (void)outside;
  seen.erase(start);
  blocks.insert_range(depth_first_ext(start, seen));
}

bool Region::contains(const Value *value) const {
  const auto *instruction = dyn_cast<Instruction>(value);
  return instruction &&
         blocks.contains(const_cast<BasicBlock *>(instruction->getParent()));
}

bool Region::confines(const Value &value) const {
  return !value.use_empty() &&
         all_of(value.users(), [&](auto *user) { return contains(user); });
}

void Region::dropExceptions() {
  for (BasicBlock *block : blocks)
    if (auto *invoke = dyn_cast<InvokeInst>(block->getTerminator()))
      changeToCall(invoke);
}

/// A function shares its traps. Each would be one more way out of the region.
void Region::copyDeadEnds() {
  for (BasicBlock *block : to_vector(blocks))
    for (BasicBlock *exit : to_vector(successors(block))) {
      if (blocks.contains(exit) || exit->isEHPad() || !exit->phis().empty() ||
          !isa<UnreachableInst>(exit->getTerminator()))
        continue;
      ValueToValueMapTy copies;
      BasicBlock *copy = CloneBasicBlock(exit, copies, "", exit->getParent());
      remapInstructionsInBlocks({copy}, copies);
      block->getTerminator()->replaceSuccessorWith(exit, copy);
      blocks.insert(copy);
    }
}

/// A function that throws returns no values, so they must be in memory.
void Region::demoteLiveOuts(BasicBlock &pad) {
  for (PHINode &phi : make_early_inc_range(pad.phis()))
    DemotePHIToStack(&phi);
  SmallVector<Instruction *> liveOuts;
  for (BasicBlock *block : blocks)
    for (Instruction &instruction : *block)
      if (!instruction.use_empty() && !confines(instruction))
        liveOuts.push_back(&instruction);
  for (Instruction *instruction : liveOuts) {
    // Demoting an invoke may split the edge to its successor.
    auto *invoke = dyn_cast<InvokeInst>(instruction);
    BasicBlock *next = invoke ? invoke->getNormalDest() : nullptr;
    DemoteRegToStack(*instruction);
    if (invoke && invoke->getNormalDest() != next)
      blocks.insert(invoke->getNormalDest());
  }
}

Function *Region::extract(StringRef suffix) {
  Function &host = *blocks.front()->getParent();
  copyDeadEnds();
  SmallVector<InvokeInst *> throwing;
  for (BasicBlock *block : blocks)
    if (auto *invoke = dyn_cast<InvokeInst>(block->getTerminator());
        invoke && !blocks.contains(invoke->getUnwindDest()))
      throwing.push_back(invoke);
  BasicBlock *pad = throwing.empty() ? nullptr : throwing[0]->getUnwindDest();
  if (any_of(throwing, [&](auto *it) { return it->getUnwindDest() != pad; }))
    return nullptr;

  // The function is invoked in place of the calls that it makes.
  if (pad)
    demoteLiveOuts(*pad);
  SmallVector<CallInst *> calls = map_to_vector(
      throwing, [](InvokeInst *invoke) { return changeToCall(invoke); });
  TypeIdDisguise disguise(blocks.getArrayRef());
  CodeExtractor extractor(blocks.getArrayRef(), nullptr, false, nullptr,
                          nullptr, nullptr, false, /*AllowAlloca=*/true,
                          nullptr, suffix.str());
  if (!extractor.isEligible()) {
    for (CallInst *call : calls)
      changeToInvokeAndSplitBasicBlock(call, pad);
    return nullptr;
  }

  SmallVector<AllocaInst *> own;
  for (Instruction &instruction : host.getEntryBlock())
    if (auto *variable = dyn_cast<AllocaInst>(&instruction);
        variable && variable->isStaticAlloca() && confines(*variable))
      own.push_back(variable);
  for (AllocaInst *variable : own)
    variable->moveBefore(blocks.front()->begin());
  SetVector<Value *> inputs, outputs;
  Function *function = extractor.extractCodeRegion(
      CodeExtractorAnalysisCache(host), inputs, outputs);
  for (AllocaInst *variable : own)
    variable->moveBefore(function->getEntryBlock().begin());
  storeResultsLast(*function, outputs.getArrayRef());
  if (pad) {
    function->removeFnAttr(Attribute::NoUnwind);
    changeToInvokeAndSplitBasicBlock(cast<CallInst>(function->user_back()),
                                     pad);
  }
  return function;
}
