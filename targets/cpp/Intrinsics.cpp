// Reads what an intrinsic needs of a processor. LLVM does not record that, but
// Clang's headers do for the builtins that stand for intrinsics.

#include "llvm/IR/Intrinsics.h"
#include "clang/Basic/Builtins.h"
#include "llvm/ADT/Twine.h"

#include <map>

using namespace clang;
using llvm::ArrayRef, llvm::StringRef, llvm::Twine, llvm::Intrinsic::ID;

namespace {

namespace x86 {
#define GET_BUILTIN_STR_TABLE
#include "clang/Basic/BuiltinsX86.inc"
#undef GET_BUILTIN_STR_TABLE
constexpr Builtin::Info infos[] = {
#define GET_BUILTIN_PREFIXED_INFOS
#include "clang/Basic/BuiltinsX86.inc"
#undef GET_BUILTIN_PREFIXED_INFOS
};
} // namespace x86

namespace x86_64 {
#define GET_BUILTIN_STR_TABLE
#include "clang/Basic/BuiltinsX86_64.inc"
#undef GET_BUILTIN_STR_TABLE
constexpr Builtin::Info infos[] = {
#define GET_BUILTIN_PREFIXED_INFOS
#include "clang/Basic/BuiltinsX86_64.inc"
#undef GET_BUILTIN_PREFIXED_INFOS
};
} // namespace x86_64

namespace riscv {
#define GET_BUILTIN_STR_TABLE
#include "clang/Basic/BuiltinsRISCV.inc"
#undef GET_BUILTIN_STR_TABLE
constexpr Builtin::Info infos[] = {
#define GET_BUILTIN_INFOS
#include "clang/Basic/BuiltinsRISCV.inc"
#undef GET_BUILTIN_INFOS
};
} // namespace riscv

namespace nvptx {
#define GET_BUILTIN_STR_TABLE
#include "clang/Basic/BuiltinsNVPTX.inc"
#undef GET_BUILTIN_STR_TABLE
constexpr Builtin::Info infos[] = {
#define GET_BUILTIN_INFOS
#include "clang/Basic/BuiltinsNVPTX.inc"
#undef GET_BUILTIN_INFOS
};
} // namespace nvptx

constexpr std::pair<const char *, const char *> amdgpu[] = {
#define BUILTIN(NAME, TYPE, ATTRIBUTES) {#NAME, ""},
#define TARGET_BUILTIN(NAME, TYPE, ATTRIBUTES, FEATURES) {#NAME, FEATURES},
#include "clang/Basic/BuiltinsAMDGPU.def"
};

std::map<ID, const char *> join() {
  std::map<ID, const char *> needs;
  auto add = [&](StringRef target, const Twine &builtin, const char *features) {
    needs[llvm::Intrinsic::getIntrinsicForClangBuiltin(target, builtin.str())] =
        features;
  };
  auto addAll = [&](StringRef target, StringRef prefix,
                    const llvm::StringTable &strings,
                    ArrayRef<Builtin::Info> infos) {
    for (const Builtin::Info &info : infos)
      add(target, prefix + strings[info.Offsets.Name],
          strings[info.Offsets.Features].data());
  };
  addAll("x86", "__builtin_ia32_", x86::BuiltinStrings, x86::infos);
  addAll("x86", "__builtin_ia32_", x86_64::BuiltinStrings, x86_64::infos);
  addAll("riscv", "", riscv::BuiltinStrings, riscv::infos);
  addAll("nvvm", "", nvptx::BuiltinStrings, nvptx::infos);
  for (auto [builtin, features] : amdgpu)
    add("amdgcn", builtin, features);
  return needs;
}

} // namespace

/// 0 if `name` is no intrinsic, 1 if every target has it, and otherwise 2.
/// Then `needs` is Clang's formula for it, or null.
extern "C" int pragmataLookUpIntrinsic(const char *name, const char **needs) {
  static const std::map<ID, const char *> all = join();
  ID id = StringRef(name).starts_with("llvm.")
              ? llvm::Intrinsic::lookupIntrinsicID(name)
              : 0;
  auto found = all.find(id);
  *needs = found == all.end() ? nullptr : found->second;
  if (id == 0)
    return 0;
  return llvm::Intrinsic::isTargetIntrinsic(id) ? 2 : 1;
}
