#include "Forks.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace pragmata {
namespace {

/// The most arguments that libomp forwards on every platform, as does gomp.c.
constexpr unsigned maxWords = 15;
/// A region's first parameters are its thread's ids.
constexpr unsigned firstWord = 2;

/// `__kmpc_fork_call(ident, count, region, words...)`, or
/// `__kmpc_fork_call_if(ident, count, region, condition, word)`.
struct Fork {
  CallInst *call;
  Value *condition;

  static std::optional<Fork> from(const Use &region) {
    auto *call = dyn_cast<CallInst>(region.getUser());
    if (!call || region.getOperandNo() != 2)
      return std::nullopt;
    StringRef callee = call->getCalledOperand()->getName();
    if (callee == "__kmpc_fork_call")
      return Fork{call, nullptr};
    if (callee == "__kmpc_fork_call_if")
      return Fork{call, call->getArgOperand(3)};
    return std::nullopt;
  }

  ArrayRef<Use> words() const {
    return {call->arg_begin() + (condition ? 4 : 3), call->arg_end()};
  }
};

/// The loads of a region through one parameter, by their offset and type.
using Fields = MapVector<std::pair<uint64_t, Type *>, SmallVector<LoadInst *>>;

bool fitsWord(const Type *type) {
  if (type->isPointerTy())
    return type->getPointerAddressSpace() == 0;
  return (type->isIntegerTy() || type->isFloatingPointTy()) &&
         type->getScalarSizeInBits() <= 64;
}

/// Fails unless every use loads a word from a constant offset.
bool findFields(Value *pointer, const APInt &offset, Fields &fields) {
  return all_of(pointer->users(), [&](User *user) {
    if (auto *load = dyn_cast<LoadInst>(user)) {
      fields[{offset.getZExtValue(), load->getType()}].push_back(load);
      return load->isSimple() && fitsWord(load->getType());
    }
    auto *step = dyn_cast<GetElementPtrInst>(user);
    APInt next = offset;
    return step &&
           step->accumulateConstantOffset(step->getDataLayout(), next) &&
           findFields(step, next, fields);
  });
}

/// Whether `word` is a variable that holds all `fields`, and that the region
/// can reach in no other way.
bool isOnlyAccess(const Use &word, const Fields &fields) {
  struct OtherUses : CaptureTracker {
    const Use *word = nullptr;
    bool exist = false;
    void tooManyUses() override { exist = true; }
    bool shouldExplore(const Use *use) override { return use != word; }
    Action captured(const Use *, UseCaptureInfo) override {
      exist = true;
      return Stop;
    }
  } others;
  others.word = &word;

  const auto *variable = dyn_cast<AllocaInst>(word.get());
  if (!variable)
    return false;
  const DataLayout &layout = variable->getDataLayout();
  std::optional<TypeSize> size = variable->getAllocationSize(layout);
  if (!size || !size->isFixed())
    return false;
  PointerMayBeCaptured(variable, &others);
  return !others.exist && all_of(fields, [&](const auto &field) {
    auto [offset, type] = field.first;
    return offset < *size && layout.getTypeStoreSize(type) <= *size - offset;
  });
}

Type *wordFor(Type *type) {
  return type->isPointerTy() ? type : Type::getInt64Ty(type->getContext());
}

Value *toWord(IRBuilder<> &builder, Value *value) {
  Type *type = value->getType();
  if (type->isPointerTy())
    return value;
  Type *bits = builder.getIntNTy(type->getScalarSizeInBits());
  return builder.CreateZExt(builder.CreateBitCast(value, bits), wordFor(type));
}

Value *fromWord(IRBuilder<> &builder, Value *word, Type *type) {
  if (type->isPointerTy())
    return word;
  Type *bits = builder.getIntNTy(type->getScalarSizeInBits());
  return builder.CreateBitCast(builder.CreateTrunc(word, bits), type);
}

/// For each word of a region, the fields that take its place, if any do.
using Plan = SmallVector<std::optional<Fields>>;

Plan plan(Function &region, ArrayRef<Fork> forks) {
  Plan plan(region.arg_size() - firstWord);
  size_t count = plan.size();
  for (auto [index, promoted] : enumerate(plan)) {
    Argument *word = region.getArg(firstWord + index);
    Fields fields;
    if (!word->getType()->isPointerTy() ||
        !findFields(word, APInt(64, 0), fields) ||
        count - 1 + fields.size() > maxWords)
      continue;
    if (all_of(forks, [&, index = index](Fork fork) {
          return isOnlyAccess(fork.words()[index], fields);
        })) {
      count = count - 1 + fields.size();
      promoted = std::move(fields);
    }
  }
  return plan;
}

/// Moves the body of `region` to a function that takes the words of `plan`.
Function *rewriteRegion(Function &region, const Plan &plan) {
  ArrayRef<Type *> before = region.getFunctionType()->params();
  SmallVector<Type *> types(before.take_front(firstWord));
  for (auto [type, fields] : zip(before.drop_front(firstWord), plan)) {
    if (!fields)
      types.push_back(type);
    else
      for (const auto &field : *fields)
        types.push_back(wordFor(field.first.second));
  }
  Function *promoted =
      Function::Create(FunctionType::get(region.getReturnType(), types, false),
                       region.getLinkage());
  region.getParent()->getFunctionList().insert(region.getIterator(), promoted);
  promoted->takeName(&region);
  promoted->addFnAttrs(
      AttrBuilder(region.getContext(), region.getAttributes().getFnAttrs()));
  // What was loaded indirectly is now argument memory.
  promoted->removeFnAttr(Attribute::Memory);
  if (region.hasPersonalityFn())
    promoted->setPersonalityFn(region.getPersonalityFn());
  promoted->copyMetadata(&region, 0);
  promoted->splice(promoted->end(), &region);

  Argument *next = promoted->arg_begin();
  for (unsigned index = 0; index < firstWord; ++index)
    region.getArg(index)->replaceAllUsesWith(next++);
  for (auto [index, fields] : enumerate(plan)) {
    Argument &old = *region.getArg(firstWord + index);
    if (!fields) {
      old.replaceAllUsesWith(next++);
      continue;
    }
    for (const auto &[field, loads] : *fields) {
      for (LoadInst *load : loads) {
        IRBuilder<> builder(load);
        load->replaceAllUsesWith(fromWord(builder, next, field.second));
        load->eraseFromParent();
      }
      ++next;
    }
    old.replaceAllUsesWith(PoisonValue::get(old.getType()));
  }
  return promoted;
}

/// Replaces `fork` by one that passes the words of `plan` to `region`.
void rewriteFork(Fork fork, Function *region, const Plan &plan) {
  Module &module = *region->getParent();
  IRBuilder<> builder(fork.call);
  Type *none = builder.getVoidTy(), *pointer = builder.getPtrTy(),
       *number = builder.getInt32Ty();
  Value *ident = fork.call->getArgOperand(0);

  // The conditional fork takes only one word.
  if (fork.condition) {
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(
        builder.CreateIsNull(fork.condition), fork.call, false));
    Value *thread = builder.CreateCall(
        module.getOrInsertFunction("__kmpc_global_thread_num", number, pointer),
        ident);
    builder.CreateCall(module.getOrInsertFunction("__kmpc_push_num_threads",
                                                  none, pointer, number,
                                                  number),
                       {ident, thread, builder.getInt32(1)});
    builder.SetInsertPoint(fork.call);
  }

  SmallVector<Value *> arguments = {
      ident, builder.getInt32(region->arg_size() - firstWord), region};
  for (auto [word, fields] : zip(fork.words(), plan)) {
    if (!fields) {
      arguments.push_back(word);
      continue;
    }
    for (const auto &field : *fields) {
      auto [offset, type] = field.first;
      Value *address = builder.CreatePtrAdd(word, builder.getInt64(offset));
      arguments.push_back(
          toWord(builder, builder.CreateAlignedLoad(type, address, Align(1))));
    }
  }
  auto *type = FunctionType::get(none, {pointer, number, pointer}, true);
  builder.CreateCall(module.getOrInsertFunction("__kmpc_fork_call", type),
                     arguments);
  fork.call->eraseFromParent();
}

/// The forks of `function`, if they are its only uses.
SmallVector<Fork> forksOf(Function &function) {
  SmallVector<Fork> forks;
  if (!function.hasLocalLinkage() || function.hasOptNone())
    return forks;
  for (const Use &use : function.uses()) {
    std::optional<Fork> fork = Fork::from(use);
    if (!fork || firstWord + fork->words().size() != function.arg_size())
      return {};
    forks.push_back(*fork);
  }
  return forks;
}

/// Removes one level of pointers.
struct PromoteArguments : PassInfoMixin<PromoteArguments> {
  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) {
    if (module.getDataLayout().getPointerSizeInBits() != 64)
      return PreservedAnalyses::all();
    FunctionAnalysisManager &functions =
        analyses.getResult<FunctionAnalysisManagerModuleProxy>(module)
            .getManager();
    SetVector<Function *> callers;
    SmallVector<Function *> emptied;
    for (Function *region : to_vector(make_pointer_range(module))) {
      SmallVector<Fork> forks = forksOf(*region);
      Plan words = forks.empty() ? Plan() : plan(*region, forks);
      if (none_of(words, [](const auto &fields) { return fields.has_value(); }))
        continue;
      Function *promoted = rewriteRegion(*region, words);
      if (callers.remove(region))
        callers.insert(promoted);
      for (Fork fork : forks) {
        callers.insert(fork.call->getFunction());
        rewriteFork(fork, promoted, words);
      }
      emptied.push_back(region);
    }
    for (Function *region : emptied) {
      functions.clear(*region, "region");
      region->eraseFromParent();
    }
    for (Function *caller : callers) {
      functions.invalidate(*caller, PreservedAnalyses::none());
      if (!caller->hasOptNone())
        SROAPass(SROAOptions::PreserveCFG).run(*caller, functions);
    }
    return emptied.empty() ? PreservedAnalyses::all()
                           : PreservedAnalyses::none();
  }
};

} // namespace
} // namespace pragmata

void pragmata::forkByValue(PassBuilder &builder) {
  // By then, a region loads no field that it does not use.
  builder.registerOptimizerEarlyEPCallback([](ModulePassManager &passes,
                                              OptimizationLevel level,
                                              ThinOrFullLTOPhase) {
    if (level == OptimizationLevel::O0)
      return;
    // The first run promotes the struct, and the second what it pointed to.
    passes.addPass(PromoteArguments());
    passes.addPass(PromoteArguments());
  });
}
