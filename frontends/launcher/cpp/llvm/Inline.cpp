#include "Inline.h"

#include "Compiler.h"

#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace pragmata;

namespace {

/// Limits in instructions as clang emits them, which SROA cuts to a third.
constexpr unsigned maxCalleeUnderHints = 300;
constexpr unsigned maxCalleeUnderOpenACC = 1500;
constexpr unsigned maxGrowth = 15'000;
/// A kernel has no stack, and so needs all of its callees.
constexpr unsigned maxKernel = 500'000;

SmallVector<CallBase *> callsIn(Function &function) {
  SmallVector<CallBase *> calls;
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallBase>(&instruction))
      calls.push_back(call);
  return calls;
}

} // namespace

MapVector<Function *, std::string> pragmata::routinesOf(Module &module) {
  MapVector<Function *, std::string> routines;
  if (GlobalVariable *list = module.getNamedGlobal("llvm.global.annotations"))
    for (Value *entry : list->getInitializer()->operands()) {
      auto *function = dyn_cast<Function>(cast<Constant>(entry)->getOperand(0));
      StringRef text;
      if (function &&
          getConstantStringInfo(cast<Constant>(entry)->getOperand(1), text) &&
          text.consume_front(routineAttribute))
        routines[function] = text.str();
    }

  for (Function &function : module)
    if (function.hasFnAttribute(routineAttribute))
      routines[&function] =
          function.getFnAttribute(routineAttribute).getValueAsString().str();
  return routines;
}

Inliner::Inliner(Module &module, FunctionAnalysisManager &analyses,
                 ArrayRef<Unit> all)
    : routines(routinesOf(module)), analyses(analyses) {
  for (Function *routine : make_first_range(routines))
    routine->removeFnAttr(routineAttribute);

  SmallVector<Function *> pending;
  for (const Unit &unit : all) {
    units[unit.function] = unit.kind;
    if (unit.kind == MarkerKind::Loop)
      pending.push_back(unit.function);
  }
  for (auto &[function, directive] : routines)
    if (function->isDeclaration() && StringRef(directive).contains("\"gang\""))
      pending.push_back(function);
  while (!pending.empty()) {
    Function *function = pending.pop_back_val();
    if ((units.contains(function) &&
         units[function] == MarkerKind::Construct) ||
        !orphaning.insert(function).second)
      continue;
    for (User *user : function->users())
      if (auto *call = dyn_cast<CallBase>(user))
        pending.push_back(call->getFunction());
  }
}

bool Inliner::canInline(CallBase &call, Function &callee) {
  Function &caller = *call.getFunction();
  return !callee.isDeclaration() && !callee.isInterposable() &&
         !callee.isVarArg() && !callee.hasFnAttribute(Attribute::Naked) &&
         isInlineViable(callee).isSuccess() &&
         AttributeFuncs::areInlineCompatible(caller, callee) &&
         analyses.getResult<TargetIRAnalysis>(caller).areInlineCompatible(
             &caller, &callee) &&
         all_of(instructions(callee),
                [](Instruction &it) { return obstacle(it).empty(); });
}

/// A function with no attributes of the ABI, and the body of `routine`.
Function *Inliner::copyOfRoutine(Function &routine) {
  if (Function *known = copies.lookup(&routine))
    return known;
  Function *copy =
      Function::Create(routine.getFunctionType(), Function::InternalLinkage,
                       routine.getName() + ".routine", routine.getParent());
  copy->addFnAttrs(
      AttrBuilder(copy->getContext(), routine.getAttributes().getFnAttrs()));
  copy->addFnAttr(routineAttribute, routines.lookup(&routine));
  IRBuilder<> builder(BasicBlock::Create(copy->getContext(), "", copy));
  CallInst *call = builder.CreateCall(
      &routine, to_vector_of<Value *>(make_pointer_range(copy->args())));
  call->getType()->isVoidTy() ? builder.CreateRetVoid()
                              : builder.CreateRet(call);
  InlineFunctionInfo info;
  InlineFunction(*call, info);
  return copies[&routine] = copy;
}

void Inliner::inlineInto(Function &unit, MarkerKind kind) {
  unsigned maxCallee =
      kind == MarkerKind::Plain ? maxCalleeUnderHints : maxCalleeUnderOpenACC;
  // Each call comes with the functions that it was inlined from.
  std::vector<std::pair<CallBase *, SmallVector<Function *>>> calls;
  for (CallBase *call : callsIn(unit))
    calls.push_back({call, {&unit}});
  unsigned growth = 0;
  for (size_t next = 0; next < calls.size(); ++next) {
    auto [call, history] = calls[next];
    Function *callee = call->getCalledFunction();
    if (!callee || is_contained(history, callee))
      continue;
    bool isUnit = units.contains(callee);
    if (isUnit && units[callee] == MarkerKind::Construct)
      continue;
    if (orphaning.contains(callee) && !isUnit) {
      if (kind == MarkerKind::Plain)
        continue;
      if (canInline(*call, *callee)) {
        call->setCalledFunction(copyOfRoutine(*callee));
        call->setAttributes({});
      }
      continue;
    }
    // At -O0, clang marks every function as `noinline`.
    bool isUnwanted = call->doesNotReturn() ||
                      call->hasFnAttr(Attribute::Cold) ||
                      (call->isNoInline() && !callee->hasOptNone());
    unsigned size = callee->getInstructionCount();
    bool isInKernel = kind != MarkerKind::Plain && Compiler::hasDevices() &&
                      growth <= maxKernel;
    bool isDue = call->hasFnAttr(Attribute::AlwaysInline) || isInKernel ||
                 (isUnit && orphaning.contains(callee)) ||
                 (!isUnwanted && size <= maxCallee && growth <= maxGrowth);
    InlineFunctionInfo info;
    if (!isDue || !canInline(*call, *callee) ||
        !InlineFunction(*call, info, /*MergeAttributes=*/true).isSuccess())
      continue;
    growth += size;
    history.push_back(callee);
    for (CallBase *inner : info.InlinedCallSites)
      calls.emplace_back(inner, history);
  }
  analyses.invalidate(unit, PreservedAnalyses::none());
}

SmallVector<Function *> Inliner::run() {
  for (auto [unit, kind] : units)
    inlineInto(*unit, kind);
  SmallVector<Function *> made;
  while (made.size() < copies.size()) {
    made.push_back(copies.begin()[static_cast<ptrdiff_t>(made.size())].second);
    inlineInto(*made.back(), MarkerKind::Loop);
  }
  for (Function *function : orphaning)
    if (!units.contains(function))
      routines.try_emplace(function);
  return made;
}
