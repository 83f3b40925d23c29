#include "Exchange.h"

#include "Compiler.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace pragmata;

namespace {

constexpr StringLiteral targetAttributes[] = {"target-cpu", "target-features",
                                              "tune-cpu"};

struct Materializer final : ValueMaterializer {
  explicit Materializer(std::function<Value *(GlobalValue &)> declare)
      : declare(std::move(declare)) {}
  Value *materialize(Value *value) override {
    auto *global = dyn_cast<GlobalValue>(value);
    return global ? declare(*global) : nullptr;
  }
  std::function<Value *(GlobalValue &)> declare;
};

/// Programs define stubs of OpenMP's functions, and link other runtimes that
/// have them. Gangs must ask the runtime that started them, by names that only
/// it has.
void bindToRuntime(Module &module) {
  if (Function *count = module.getFunction("omp_get_max_threads"))
    count->setName("omp_get_max_threads_");
  for (auto [name, own] :
       {std::pair("omp_get_thread_num", "__kmpc_bound_thread_num"),
        std::pair("omp_get_num_threads", "__kmpc_bound_num_threads")}) {
    Function *function = module.getFunction(name);
    if (!function)
      continue;
    for (User *user : make_early_inc_range(function->users())) {
      auto *call = cast<CallInst>(user);
      IRBuilder<> builder(call);
      call->replaceAllUsesWith(builder.CreateCall(
          module.getOrInsertFunction(own, call->getType(), builder.getPtrTy()),
          {ConstantPointerNull::get(builder.getPtrTy())}));
      call->eraseFromParent();
    }
    function->eraseFromParent();
  }
}

/// Gives `function` what the flags of the compilation gave to `origin`.
void inheritAttributes(Function &function, const Function &origin) {
  AttrBuilder inherited(function.getContext(),
                        origin.getAttributes().getFnAttrs());
  for (auto kind :
       {Attribute::AlwaysInline, Attribute::Memory, Attribute::NoRecurse,
        Attribute::NoReturn, Attribute::NoFree, Attribute::NoSync})
    inherited.removeAttribute(kind);
  if (!origin.hasOptNone())
    inherited.removeAttribute(Attribute::NoInline);
  else
    function.removeFnAttr(Attribute::AlwaysInline);
  // Our vectors may be wider than any that clang has seen.
  inherited.removeAttribute("min-legal-vector-width");
  inherited.removeAttribute(routineAttribute);
  for (StringRef name : targetAttributes)
    if (function.hasFnAttribute(name))
      inherited.removeAttribute(name);
  function.addFnAttrs(inherited);
}

/// A unit has the features of the function that it was taken from, and our
/// tuning besides, which inlining would lose.
void handOnTuning(const Function &unit, Function &caller) {
  constexpr StringLiteral name = "target-features";
  SmallVector<StringRef> features;
  SplitString(caller.getFnAttribute(name).getValueAsString(), features, ",");
  for (StringRef it : split(unit.getFnAttribute(name).getValueAsString(), ','))
    if (!it.empty() && !is_contained(features, it))
      features.push_back(it);
  if (!features.empty())
    caller.addFnAttr(name, join(features, ","));
}

void inlineEverywhere(Function &function) {
  SmallSetVector<Function *, 4> callers;
  for (User *user : to_vector(function.users())) {
    auto *call = dyn_cast<CallBase>(user);
    if (!call || call->getCalledFunction() != &function ||
        call->getFunction() == &function)
      continue;
    callers.insert(call->getFunction());
    handOnTuning(function, *call->getFunction());
    InlineFunctionInfo info;
    InlineFunction(*call, info, /*MergeAttributes=*/true);
  }
  if (function.use_empty())
    function.eraseFromParent();
  // Even at -O0, the code under a guard that is false must go.
  for (Function *caller : callers) {
    for (BasicBlock &block : *caller)
      if (caller->hasOptNone())
        SimplifyInstructionsInBlock(&block);
    removeUnreachableBlocks(*caller);
  }
}

} // namespace

GlobalValue *Exchange::declare(GlobalValue &global, Module &sent) {
  if (global.getParent() == &sent)
    return &global;
  if (GlobalValue *known = declarations.lookup(&global))
    return known;
  // Only a library's function keeps its name, by which the raiser may know it.
  auto *function = dyn_cast<Function>(&global);
  bool keepsName = function && function->isDeclaration() &&
                   !function->getName().starts_with("omp_");
  std::string name = global.getName().str();
  if (!keepsName)
    name =
        formatv("host.{0}.{1}", symbols.size(), function ? demangle(name) : "");
  GlobalValue *declared = nullptr;
  if (auto *type = dyn_cast<FunctionType>(global.getValueType())) {
    declared = Function::Create(type, Function::ExternalLinkage, name, sent);
    if (function)
      cast<Function>(declared)->setCallingConv(function->getCallingConv());
  } else {
    // A device may need a copy of it.
    Type *own = global.getValueType();
    uint64_t bytes =
        !Compiler::hasDevices() || !own->isSized()
            ? 0
            : host.getDataLayout().getTypeAllocSize(own).getFixedValue();
    declared = new GlobalVariable(
        sent, ArrayType::get(Type::getInt8Ty(sent.getContext()), bytes), false,
        GlobalValue::ExternalLinkage, nullptr, name, nullptr,
        global.getThreadLocalMode(), global.getAddressSpace());
  }
  if (global.hasExternalWeakLinkage())
    declared->setLinkage(GlobalValue::ExternalWeakLinkage);
  symbols[name] = &global;
  return declarations[&global] = declared;
}

std::string Exchange::send(ArrayRef<Function *> functions,
                           const Inliner &inliner) {
  Module sent("units", host.getContext());
  sent.setTargetTriple(host.getTargetTriple());
  sent.setDataLayout(host.getDataLayout());
  for (Function *function : functions) {
    // No name is the start of another.
    std::string name =
        formatv("{0}{1}_", function->getName(), origins.size()).str();
    Function *moved = Function::Create(function->getFunctionType(),
                                       Function::ExternalLinkage, name, sent);
    origins.push_back({name, function, function->getSubprogram()});
    symbols[name] = function;
    declarations[function] = moved;
    if (function->hasFnAttribute(routineAttribute))
      routines[name] =
          function->getFnAttribute(routineAttribute).getValueAsString().str();
    for (StringRef attribute : targetAttributes)
      if (function->hasFnAttribute(attribute))
        moved->addFnAttr(function->getFnAttribute(attribute));
    if (function->hasOptNone()) {
      moved->addFnAttr(Attribute::OptimizeNone);
      moved->addFnAttr(Attribute::NoInline);
    }
    moved->splice(moved->begin(), function);
    for (auto [old, argument] : zip(function->args(), moved->args())) {
      old.replaceAllUsesWith(&argument);
      for (auto kind : {Attribute::NoAlias, Attribute::Dereferenceable})
        if (old.hasAttribute(kind))
          argument.addAttr(old.getAttribute(kind));
    }
  }
  locations.number(sent);

  ValueToValueMapTy mapping;
  Materializer materializer(
      [&](GlobalValue &global) { return declare(global, sent); });
  for (const Origin &origin : origins)
    for (Instruction &instruction :
         instructions(cast<Function>(declarations[origin.function]))) {
      instruction.dropUnknownNonDebugMetadata({LLVMContext::MD_tbaa,
                                               LLVMContext::MD_nontemporal,
                                               LLVMContext::MD_invariant_load});
      instruction.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
      for (Use &operand : instruction.operands())
        if (isa<Constant>(operand))
          operand = MapValue(operand, mapping, RF_None, nullptr, &materializer);
    }
  for (Function &function : host)
    if (isMarker(function) && any_of(function.users(), [](User *user) {
          auto marker = Marker::of(*user);
          return marker && marker->kind == MarkerKind::Query;
        })) {
      Function *asker = cast<CallInst>(function.user_back())->getFunction();
      auto *query = cast<Function>(declare(function, sent));
      for (StringRef attribute : targetAttributes)
        if (asker->hasFnAttribute(attribute))
          query->addFnAttr(asker->getFnAttribute(attribute));
    }
  // One whose address is taken may be called from anywhere.
  for (const auto &[function, directive] : inliner.routines)
    if (declarations.contains(function) ||
        (directive.empty() && function->hasAddressTaken()))
      routines[declare(*function, sent)->getName().str()] = directive;

  std::string bitcode;
  raw_string_ostream stream(bitcode);
  WriteBitcodeToFile(sent, stream);
  return bitcode;
}

const Exchange::Origin *Exchange::originOf(StringRef name) const {
  auto found = find_if(origins, [&](const Origin &origin) {
    return name.starts_with(origin.name);
  });
  return found == origins.end() ? nullptr : &*found;
}

/// The host's symbol that `received` stands for, if it has one.
GlobalValue *Exchange::counterpart(GlobalValue &received) {
  if (GlobalValue *known = symbols.lookup(received.getName()))
    return known;
  GlobalValue *namesake = host.getNamedValue(received.getName());
  if (!namesake || received.hasLocalLinkage())
    return nullptr;
  if (!namesake->hasLocalLinkage())
    return namesake;
  namesake->setName(namesake->getName() + ".local");
  return nullptr;
}

void Exchange::receive(StringRef bitcode) {
  auto parsed =
      parseBitcodeFile(MemoryBufferRef(bitcode, "units"), host.getContext());
  if (!parsed)
    return Compiler::get().fail(toString(parsed.takeError()));
  Module &received = **parsed;
  bindToRuntime(received);
  SmallVector<std::pair<Function *, int>> constructors;
  if (GlobalVariable *list = received.getNamedGlobal("llvm.global_ctors")) {
    for (Value *entry : list->getInitializer()->operands())
      constructors.emplace_back(
          cast<Function>(cast<User>(entry)->getOperand(1)),
          cast<ConstantInt>(cast<User>(entry)->getOperand(0))->getSExtValue());
    list->eraseFromParent();
  }

  // What serves all units gets the unwind tables and the branch protection of
  // the file.
  Function *ordinary = Function::createWithDefaultAttr(
      FunctionType::get(Type::getVoidTy(host.getContext()), false),
      Function::ExternalLinkage, 0, "", &host);
  SmallVector<Function *> inlined, replaced = {ordinary};
  for (GlobalValue *global :
       to_vector(make_pointer_range(received.global_values()))) {
    GlobalValue *own = counterpart(*global);
    auto *function = dyn_cast<Function>(global);
    bool hasBody = function && !function->isDeclaration();
    if (own && !hasBody) {
      global->replaceAllUsesWith(own);
      continue;
    }
    if (!function) {
      global->removeFromParent();
      host.insertGlobalVariable(cast<GlobalVariable>(global));
      continue;
    }
    const Origin *origin = originOf(function->getName());
    function->removeFromParent();
    host.getFunctionList().push_back(function);
    if (!hasBody) {
      function->setSubprogram(nullptr);
      continue;
    }
    function->setLinkage(Function::InternalLinkage);
    locations.restore(*function, origin ? origin->subprogram : nullptr);
    inheritAttributes(*function, origin ? *origin->function : *ordinary);
    if (own) {
      own->replaceAllUsesWith(function);
      replaced.push_back(cast<Function>(own));
      if (!replaced.back()->hasFnAttribute(routineAttribute))
        inlined.push_back(function);
    }
  }
  for (auto [function, priority] : constructors)
    appendToGlobalCtors(host, function, priority);
  for (Function *function : replaced)
    function->eraseFromParent();
  for (Function *function : inlined)
    inlineEverywhere(*function);
}
