#include "Canonicalize.h"

#include "Markers.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/Utils/Local.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/InstSimplifyPass.h"
#include "llvm/Transforms/Scalar/LowerConstantIntrinsics.h"
#include "llvm/Transforms/Scalar/LowerExpectIntrinsic.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LCSSA.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LowerSwitch.h"

using namespace llvm;
using namespace pragmata;

namespace {

/// Runs passes whatever the function's `optnone` says.
template <typename... Passes>
void run(Function &function, FunctionAnalysisManager &analyses,
         Passes... passes) {
  analyses.invalidate(function, PreservedAnalyses::none());
  (analyses.invalidate(function, passes.run(function, analyses)), ...);
}

template <typename T> SmallVector<T *> all(Function &function) {
  SmallVector<T *> found;
  for (Instruction &instruction : instructions(function))
    if (auto *each = dyn_cast<T>(&instruction))
      found.push_back(each);
  return found;
}

/// A function of the C library that takes and returns only numbers.
bool isMath(CallInst &call, const TargetLibraryInfo &library) {
  auto isNumber = [](const Value *value) {
    return value->getType()->isFloatingPointTy() ||
           value->getType()->isIntegerTy();
  };
  LibFunc which = NotLibFunc;
  return library.getLibFunc(call, which) && library.has(which) &&
         call.getCalledFunction()->isDeclaration() && !call.isStrictFP() &&
         call.getType()->isFloatingPointTy() && all_of(call.args(), isNumber);
}

/// A sanitizer's check would hide the step of an induction variable.
void exposeCheckedArithmetic(Function &function) {
  for (ExtractValueInst *part : all<ExtractValueInst>(function))
    if (auto *checked = dyn_cast<WithOverflowInst>(part->getAggregateOperand());
        checked && part->getIndices()[0] == 0) {
      part->replaceAllUsesWith(IRBuilder<>(part).CreateBinOp(
          checked->getBinaryOp(), checked->getLHS(), checked->getRHS()));
      part->eraseFromParent();
    }
}

/// LLVM's own simplification gives up on a struct as large as a descriptor.
void forwardMembers(Function &function) {
  for (ExtractValueInst *member : all<ExtractValueInst>(function))
    if (Value *inserted = FindInsertedValue(member->getAggregateOperand(),
                                            member->getIndices()))
      member->replaceAllUsesWith(inserted);
}

/// Makes `std::max(a[i], b[i])` choose between values, and not between
/// addresses.
void loadAheadOfSelects(Function &function) {
  SmallVector<LoadInst *> pending = all<LoadInst>(function);
  while (!pending.empty()) {
    LoadInst *load = pending.pop_back_val();
    auto *choice = dyn_cast<SelectInst>(load->getPointerOperand());
    if (!choice || !load->isSimple())
      continue;
    Value *addresses[] = {choice->getTrueValue(), choice->getFalseValue()};
    bool isSafe = all_of(addresses, [&](Value *address) {
      return isSafeToLoadUnconditionally(address, load->getType(),
                                         load->getAlign(),
                                         function.getDataLayout(), load);
    });
    Instruction *places[] = {load, load};
    if (!isSafe)
      SplitBlockAndInsertIfThenElse(choice->getCondition(), load, &places[0],
                                    &places[1]);
    for (auto [place, address] : zip(places, addresses)) {
      auto *copy = cast<LoadInst>(load->clone());
      copy->setOperand(0, address);
      copy->dropUBImplyingAttrsAndMetadata({LLVMContext::MD_tbaa});
      copy->insertBefore(place->getIterator());
      place = pending.emplace_back(copy);
    }
    IRBuilder<> builder(load);
    PHINode *merged = isSafe ? nullptr : builder.CreatePHI(load->getType(), 2);
    for (Instruction *copy : places)
      if (merged)
        merged->addIncoming(copy, copy->getParent());
    load->replaceAllUsesWith(merged
                                 ? merged
                                 : builder.CreateSelect(choice->getCondition(),
                                                        places[0], places[1]));
    load->eraseFromParent();
  }
}

StructType *asPair(Type *type) {
  auto *pair = dyn_cast<StructType>(type);
  return pair && pair->getNumElements() == 2 &&
                 pair->containsHomogeneousTypes() &&
                 pair->getElementType(0)->isFloatingPointTy()
             ? pair
             : nullptr;
}

/// Makes two of each phi and select that has a pair of numbers.
void splitMergedPairs(Function &function) {
  for (Instruction *merge : all<Instruction>(function)) {
    StructType *pair =
        isa<PHINode, SelectInst>(merge) ? asPair(merge->getType()) : nullptr;
    auto after = pair ? merge->getInsertionPointAfterDef() : std::nullopt;
    if (!after || any_of(merge->operands(), IsaPred<InvokeInst>))
      continue;
    IRBuilder<> builder(merge->getParent(), *after);
    Value *whole = PoisonValue::get(pair);
    for (unsigned index : {0, 1}) {
      Instruction *part = merge->clone();
      part->mutateType(pair->getElementType(0));
      part->insertBefore(merge->getIterator());
      part->setName(merge->getName() + ".part");
      auto *phi = dyn_cast<PHINode>(part);
      // The edges from one block must bring one value.
      DenseMap<BasicBlock *, Value *> brought;
      for (Use &operand : drop_begin(part->operands(), phi ? 0 : 1)) {
        Value *own = nullptr,
              *&value = phi ? brought[phi->getIncomingBlock(operand)] : own;
        if (!value)
          value =
              IRBuilder<>(phi ? phi->getIncomingBlock(operand)->getTerminator()
                              : part)
                  .CreateExtractValue(operand, index);
        operand = value;
      }
      whole = builder.CreateInsertValue(whole, part, index);
    }
    merge->replaceAllUsesWith(whole);
    merge->eraseFromParent();
  }
}

/// Makes two accesses of each that has a pair of numbers, as a complex one
/// does.
void splitPairs(Function &function) {
  for (Instruction *access : all<Instruction>(function)) {
    Value *address = getLoadStorePointerOperand(access);
    auto *pair = address ? asPair(getLoadStoreType(access)) : nullptr;
    if (!pair || access->isVolatile())
      continue;
    IRBuilder<> builder(access);
    Type *type = pair->getElementType(0);
    Align alignment =
        commonAlignment(getLoadStoreAlignment(access),
                        function.getDataLayout().getTypeAllocSize(type));
    Value *loaded = PoisonValue::get(pair);
    for (unsigned index : {0, 1}) {
      Value *place =
          builder.CreateConstInBoundsGEP2_32(pair, address, 0, index);
      Instruction *part = nullptr;
      if (auto *store = dyn_cast<StoreInst>(access)) {
        part = builder.CreateAlignedStore(
            builder.CreateExtractValue(store->getValueOperand(), index), place,
            alignment);
      } else {
        part = builder.CreateAlignedLoad(type, place, alignment);
        loaded = builder.CreateInsertValue(loaded, part, index);
      }
      part->setAAMetadata(access->getAAMetadata());
    }
    if (isa<LoadInst>(access))
      access->replaceAllUsesWith(loaded);
    access->eraseFromParent();
  }
}

/// Whether `function` gets pointers in any other way than as its arguments.
bool findsPointers(Function &function) {
  return any_of(instructions(function), [](Instruction &instruction) {
    auto *call = dyn_cast<CallBase>(&instruction);
    if (call && !Marker::of(*call))
      return !call->onlyAccessesInaccessibleMemOrArgMem() ||
             call->getType()->isPointerTy();
    return instruction.getType()->isPointerTy() &&
           isa<LoadInst, IntToPtrInst, ExtractValueInst, ExtractElementInst,
               AtomicRMWInst>(instruction);
  });
}

/// Hoists the invariant loads that cannot fault, and what a loop's header
/// computes from them. Lists the other loads that no store of the nest reaches
/// in `unwritten`: the raiser hoists those under a guard.
void hoistInvariants(Loop &loop, AAResults &aliases,
                     SmallVector<WeakVH> &unwritten) {
  for (Loop *inner : loop)
    hoistInvariants(*inner, aliases, unwritten);
  SmallVector<Instruction *> writes;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block)
      if (instruction.mayWriteToMemory())
        writes.push_back(&instruction);
  auto isWritten = [&](const MemoryLocation &place) {
    return any_of(writes, [&](Instruction *write) {
      return isModSet(aliases.getModRefInfo(write, place));
    });
  };

  Instruction *ahead = loop.getLoopPreheader()->getTerminator();
  bool hasChanged = false, alwaysRuns = true;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : make_early_inc_range(*block)) {
      alwaysRuns &= block == loop.getHeader() &&
                    isGuaranteedToTransferExecutionToSuccessor(&instruction);
      auto isInvariant = [&](Value *operand) {
        return loop.makeLoopInvariant(operand, hasChanged);
      };
      auto *load = dyn_cast<LoadInst>(&instruction);
      if (!load) {
        // Even a division or a call may go, if it would have run.
        if (alwaysRuns && !isa<PHINode, AllocaInst>(instruction) &&
            !instruction.isTerminator() &&
            !instruction.mayReadOrWriteMemory() &&
            all_of(instruction.operands(), isInvariant))
          instruction.moveBefore(ahead->getIterator());
        continue;
      }
      if (!load->isSimple())
        continue;
      if (isInvariant(load->getPointerOperand()) &&
          (alwaysRuns || isSafeToSpeculativelyExecute(load, ahead)) &&
          !isWritten(MemoryLocation::get(load)))
        load->moveBefore(ahead->getIterator());
      else if (loop.isOutermost() && load->getType()->isIntOrPtrTy() &&
               !isWritten(MemoryLocation::getBeforeOrAfter(
                   load->getPointerOperand(), load->getAAMetadata())))
        unwritten.emplace_back(load);
    }
}

/// Makes code that ends the program, such as a failed assertion, seem to go on
/// where the other side of its branch does. It is then no exit from its loops.
void rejoinDeadEnds(Function &function) {
  DenseSet<BasicBlock *> dead;
  auto isDead = [&](BasicBlock *block) { return dead.contains(block); };
  for (BasicBlock *block : post_order(&function))
    if (!isa<ReturnInst>(block->getTerminator()) &&
        all_of(successors(block), isDead))
      dead.insert(block);

  for (BranchInst *branch : all<BranchInst>(function)) {
    BasicBlock *from = branch->getParent();
    if (isDead(from) || none_of(successors(from), isDead))
      continue;
    unsigned side = isDead(branch->getSuccessor(0)) ? 0 : 1;
    BasicBlock *start = branch->getSuccessor(side);
    BasicBlock *join = branch->getSuccessor(1 - side);
    // Each branch gets a copy of its own.
    ValueToValueMapTy mapping;
    SmallVector<BasicBlock *> originals = to_vector(depth_first(start)), copies;
    for (BasicBlock *block : originals)
      mapping[block] =
          copies.emplace_back(CloneBasicBlock(block, mapping, "", &function));
    branch->setSuccessor(side, copies[0]);
    remapInstructionsInBlocks(copies, mapping);
    for (BasicBlock *copy : copies) {
      for (PHINode &phi : copy->phis())
        phi.removeIncomingValueIf([&](unsigned index) {
          return !is_contained(predecessors(copy), phi.getIncomingBlock(index));
        });
      if (!isa<UnreachableInst>(copy->getTerminator()))
        continue;
      copy->getTerminator()->eraseFromParent();
      BranchInst::Create(join, copy);
      for (PHINode &phi : join->phis())
        phi.addIncoming(phi.getIncomingValueForBlock(from), copy);
    }
    start->removePredecessor(from, /*KeepOneInputPHIs=*/true);
  }
  EliminateUnreachableBlocks(function);
}

/// The raiser then needs no data layout.
void countInBytes(Function &function) {
  const DataLayout &layout = function.getDataLayout();
  for (GetElementPtrInst *address : all<GetElementPtrInst>(function)) {
    if (address->getType()->isVectorTy() ||
        address->getSourceElementType()->isScalableTy())
      continue;
    IRBuilder<> builder(address);
    Value *offset = emitGEPOffset(&builder, layout, address);
    address->replaceAllUsesWith(builder.Insert(GetElementPtrInst::Create(
        builder.getInt8Ty(), address->getPointerOperand(), {offset},
        address->getNoWrapFlags())));
    address->eraseFromParent();
  }
  for (AllocaInst *variable : all<AllocaInst>(function))
    if (auto size = variable->getAllocationSize(layout);
        size && size->isFixed() && !variable->isArrayAllocation())
      variable->setAllocatedType(ArrayType::get(
          Type::getInt8Ty(function.getContext()), size->getFixedValue()));
}

/// MLIR has no operands that are metadata, as in strict floating point.
void wrapInFunction(CallInst &call) {
  SmallVector<Use *> operands;
  for (Use &operand : call.data_ops())
    if (!isa<MetadataAsValue, Constant>(operand))
      operands.push_back(&operand);
  auto values = map_to_vector(operands, [](Use *use) { return use->get(); });
  auto types = map_to_vector(values, [](Value *it) { return it->getType(); });
  Function *wrapper = Function::Create(
      FunctionType::get(call.getType(), types, false),
      Function::InternalLinkage, "pragmata.wrapper", call.getModule());
  for (Attribute attribute : call.getFunction()->getAttributes().getFnAttrs())
    if (attribute.isStringAttribute() ||
        attribute.hasAttribute(Attribute::StrictFP))
      wrapper->addFnAttr(attribute);
  wrapper->addFnAttr(Attribute::AlwaysInline);
  call.replaceAllUsesWith(IRBuilder<>(&call).CreateCall(wrapper, values));
  call.removeFromParent();
  for (auto [use, argument] : zip(operands, wrapper->args()))
    use->set(&argument);
  call.setDebugLoc({});
  IRBuilder<> builder(BasicBlock::Create(call.getContext(), "", wrapper));
  builder.Insert(&call);
  call.getType()->isVoidTy() ? builder.CreateRetVoid()
                             : builder.CreateRet(&call);
}

void nameCarriedValues(LoopInfo &loops) {
  unsigned id = 0;
  for (Loop *loop : loops.getLoopsInPreorder())
    for (PHINode &phi : loop->getHeader()->phis()) {
      StringRef name = phi.getName().split('.').first;
      if (!name.consume_front("$"))
        continue;
      IRBuilder<> builder(phi.getParent(),
                          phi.getParent()->getFirstInsertionPt());
      // LLVM makes the name unique, and the raiser ignores what follows the
      // JSON.
      Function *marker = Function::Create(
          FunctionType::get(builder.getVoidTy(), {phi.getType()}, false),
          Function::ExternalLinkage,
          markerName(MarkerKind::Name, id++, json::Object{{"name", name}}),
          phi.getModule());
      builder.CreateCall(marker, {&phi});
    }
}

} // namespace

void pragmata::simplify(Function &unit, bool isOpenACC,
                        FunctionAnalysisManager &analyses) {
  const auto &library = analyses.getResult<TargetLibraryAnalysis>(unit);
  for (CallInst *call : all<CallInst>(unit))
    if (isOpenACC && isMath(*call, library)) {
      call->setDoesNotAccessMemory();
      call->addFnAttr(Attribute::WillReturn);
    }
  exposeCheckedArithmetic(unit);
  splitPairs(unit);
  splitMergedPairs(unit);
  SROAPass promote(SROAOptions::ModifyCFG);
  SimplifyCFGPass merge;
  run(unit, analyses, LowerExpectIntrinsicPass(), merge, promote,
      LowerConstantIntrinsicsPass(), InstSimplifyPass(), merge, promote,
      EarlyCSEPass(), ADCEPass(), merge);
  forwardMembers(unit);
  loadAheadOfSelects(unit);
  run(unit, analyses, EarlyCSEPass(), ADCEPass());
  for (Argument &argument : unit.args())
    if (argument.getType()->isPointerTy() &&
        !PointerMayBeCaptured(&argument, /*ReturnCaptures=*/true, UINT16_MAX))
      argument.addAttr(Attribute::getWithCaptureInfo(unit.getContext(),
                                                     CaptureInfo::none()));
}

void pragmata::describeArguments(Function &unit) {
  if (!unit.hasOneUser())
    return;
  auto *call = cast<CallBase>(unit.user_back());
  bool isClosed = !findsPointers(unit);
  for (Argument &argument : unit.args()) {
    Value *given = call->getArgOperand(argument.getArgNo());
    if (!given->getType()->isPointerTy())
      continue;
    bool canBeNull = false, canBeFreed = false;
    uint64_t bytes = given->getPointerDereferenceableBytes(
        unit.getDataLayout(), canBeNull, canBeFreed);
    if (bytes && !canBeNull) {
      unit.addDereferenceableParamAttr(argument.getArgNo(), bytes);
      argument.addAttr(Attribute::getWithAlignment(
          unit.getContext(), given->getPointerAlignment(unit.getDataLayout())));
    }

    const Value *object = getUnderlyingObject(given);
    if (!isIdentifiedFunctionLocal(object))
      continue;
    bool isKnown = PointerMayBeCaptured(object, true, UINT16_MAX);
    auto isAnother = [&](const Value *other) {
      return other != object &&
             (isIdentifiedObject(other) || isa<Argument>(other) ||
              (!isKnown && isEscapeSource(other)));
    };
    auto isApart = [&](const Use &operand) {
      SmallVector<const Value *> objects;
      if (operand.getOperandNo() != argument.getArgNo() &&
          operand->getType()->isPointerTy())
        getUnderlyingObjects(operand, objects);
      return all_of(objects, isAnother);
    };
    if ((isClosed || !isKnown) && all_of(call->args(), isApart))
      argument.addAttr(Attribute::NoAlias);
  }
}

void pragmata::canonicalize(Function &unit, FunctionAnalysisManager &analyses) {
  run(unit, analyses, LowerSwitchPass());
  rejoinDeadEnds(unit);
  run(unit, analyses, LoopSimplifyPass());
  LoopInfo &loops = analyses.getResult<LoopAnalysis>(unit);
  SmallVector<WeakVH> unwritten;
  for (Loop *loop : loops)
    hoistInvariants(*loop, analyses.getResult<AAManager>(unit), unwritten);
  // It merges the loads that have met ahead of a loop.
  run(unit, analyses, EarlyCSEPass(/*UseMemorySSA=*/true));
  // To a pass of LLVM's, the mark would say that no other nest writes there
  // either.
  for (Value *load : unwritten)
    if (load)
      cast<LoadInst>(load)->setMetadata(LLVMContext::MD_invariant_load,
                                        MDNode::get(unit.getContext(), {}));
  for (CallInst *call : all<CallInst>(unit))
    if (isa<NoAliasScopeDeclInst, AssumeInst>(call))
      call->eraseFromParent();
    else if (call->hasOperandBundles() ||
             any_of(call->args(), IsaPred<MetadataAsValue>))
      wrapInFunction(*call);
  countInBytes(unit);
  run(unit, analyses, LCSSAPass());
  nameCarriedValues(analyses.getResult<LoopAnalysis>(unit));
}
