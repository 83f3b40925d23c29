#include "Separate.h"

#include "Canonicalize.h"
#include "Compiler.h"
#include "Inline.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace pragmata;

namespace {

/// The launcher and `pragmata link` look for these.
constexpr StringLiteral deferredPrefix = "pragmata_link_with_offload.";
constexpr StringLiteral magic = "\x7fPRAGMATA BITCODE ";

uint64_t identityOf(Module &module) {
  std::string text = module.getSourceFileName();
  for (GlobalValue &global : module.global_values())
    if (!global.isDeclaration() && global.hasExternalLinkage() &&
        !global.hasHiddenVisibility())
      text += global.getName();
  return xxh3_64bits(text);
}

/// Whether a second copy of `global` is as good as the first.
bool isCopied(const GlobalValue &global) {
  const auto *variable = dyn_cast<GlobalVariable>(&global);
  return !global.isDeclaration() && !global.isInterposable() &&
         (isa<Function>(global) ||
          (variable && variable->isConstant() && variable->hasLocalLinkage()));
}

/// `roots`, and all that they refer to through what is copied.
SetVector<GlobalValue *> closureOf(ArrayRef<Function *> roots) {
  SetVector<Constant *> all(roots.begin(), roots.end());
  auto addOperands = [&](User &user) {
    for (Value *operand : user.operands())
      if (auto *constant = dyn_cast<Constant>(operand))
        all.insert(constant);
  };
  SetVector<GlobalValue *> globals;
  for (size_t next = 0; next < all.size(); ++next) {
    auto *global = dyn_cast<GlobalValue>(all[next]);
    if (global && globals.insert(global) && !isCopied(*global))
      continue;
    addOperands(*all[next]);
    if (auto *function = dyn_cast<Function>(all[next]))
      for_each(instructions(function), addOperands);
  }
  return globals;
}

/// Markers of different files may meet in one function.
void renumberMarkers(Module &module, uint64_t identity) {
  constexpr unsigned idsPerFile = 1 << 18;
  for (Function &function : module)
    if (auto parsed = parseMarkerName(function.getName())) {
      auto [head, fields] = function.getName().split(' ');
      unsigned id = parsed->second + idsPerFile * (identity % 8191);
      function.setName(
          formatv("{0}.{1} {2}", head.rsplit('.').first, id, fields).str());
    }
}

void embed(Module &module, ArrayRef<Function *> roots, const Twine &flags) {
  uint64_t identity = identityOf(module);
  SetVector<GlobalValue *> used = closureOf(roots);
  SmallVector<Constant *> externals;
  for (GlobalValue *global : used) {
    if (isCopied(*global) || global->getName().starts_with("llvm.") ||
        parseMarkerName(global->getName()))
      continue;
    if (global->hasLocalLinkage()) {
      global->setName(formatv("{0}.{1:x-}", global->getName(), identity).str());
      global->setLinkage(GlobalValue::ExternalLinkage);
      global->setVisibility(GlobalValue::HiddenVisibility);
    }
    // The linker then keeps it, or takes it from an archive.
    if (!global->isThreadLocal())
      externals.push_back(global);
  }

  ValueToValueMapTy mapping;
  std::unique_ptr<Module> copy =
      CloneModule(module, mapping, [&](const GlobalValue *global) {
        return used.contains(const_cast<GlobalValue *>(global)) &&
               isCopied(*global);
      });
  copy->setModuleInlineAsm("");
  for (auto &[routine, directive] : routinesOf(module))
    cast<Function>(mapping[routine])->addFnAttr(routineAttribute, directive);
  for (GlobalValue &global : module.global_values()) {
    auto *own = cast<GlobalValue>(mapping[&global]);
    if (auto *object = dyn_cast<GlobalObject>(own))
      object->setComdat(nullptr);
    if (!used.contains(&global))
      own->eraseFromParent();
    else if (!own->isDeclaration() && !own->hasLocalLinkage())
      own->setLinkage(GlobalValue::WeakODRLinkage);
  }
  renumberMarkers(*copy, identity);

  std::string bitcode;
  raw_string_ostream stream(bitcode);
  WriteBitcodeToFile(*copy, stream);
  std::string record =
      (magic + Twine(bitcode.size()) + " " + flags + "\n").str() + bitcode;
  LLVMContext &context = module.getContext();
  auto *list = ArrayType::get(PointerType::get(context, 0), externals.size());
  Constant *value =
      ConstantStruct::getAnon({ConstantArray::get(list, externals),
                               ConstantDataArray::getString(context, record)});
  appendToUsed(module, new GlobalVariable(module, value->getType(), true,
                                          GlobalValue::PrivateLinkage, value,
                                          "pragmata_bitcode"));
}

} // namespace

void pragmata::exportRoutines(Module &module) {
  SmallVector<Function *> visible;
  for (Function &function : module)
    if (Compiler::get().routines.contains(function.getName()) &&
        !function.isDeclaration() && !function.hasLocalLinkage())
      visible.push_back(&function);
  if (!visible.empty())
    embed(module, visible, "");
}

void pragmata::deferUnits(Module &module, Outliner &outliner, unsigned level) {
  TargetLibraryInfoImpl library(module.getTargetTriple());
  auto isElsewhere = [&](GlobalValue *global) {
    auto *function = dyn_cast<Function>(global);
    if (!function || !function->isDeclaration() || function->isIntrinsic())
      return false;
    StringRef name = function->getName();
    LibFunc known = NotLibFunc;
    if (library.getLibFunc(name, known) || isMarker(*function) ||
        any_of(ArrayRef<StringRef>{"_Fortran", "__", "acc_", "pragmata_"},
               [&](StringRef prefix) { return name.starts_with(prefix); }))
      return false;
    return Compiler::get().routines.contains(name) ||
           Compiler::get().hasImplicitRoutines;
  };

  SmallVector<Function *> deferred;
  uint64_t identity = identityOf(module);
  erase_if(outliner.units, [&](const Unit &unit) {
    SetVector<GlobalValue *> used = closureOf(unit.function);
    auto missing = find_if(used, isElsewhere);
    auto isOffloaded = [](const Marker &it) {
      return it.kind == MarkerKind::Construct && it.field("place").empty();
    };
    if (missing == used.end() ||
        none_of(Marker::allIn(*unit.function), isOffloaded))
      return false;
    for (const Marker &marker : Marker::allIn(*unit.function))
      outliner.refusals.push_back(json::Object{
          {"marker", marker.call->getCalledFunction()->getName().str()},
          {"why", "it is compiled when the program is linked, since it calls "
                  "a routine of another file"},
          {"is_deferred", true}});
    describeArguments(*unit.function);
    unit.function->setName(formatv("{0}{1:x-}.{2}", deferredPrefix, identity,
                                   unit.function->getName())
                               .str());
    unit.function->setLinkage(GlobalValue::ExternalLinkage);
    deferred.push_back(unit.function);
    return true;
  });
  if (deferred.empty())
    return;
  embed(module, deferred,
        "-O" + Twine(level) + " --offload=" + Compiler::offload());
  for (Function *unit : deferred) {
    outliner.analyses.clear(*unit, unit->getName());
    unit->deleteBody();
    unit->setDSOLocal(false);
  }
}
