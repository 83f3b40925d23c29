#include "Library.h"

#include "Compiler.h"

#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"

using namespace pragmata;
using namespace pragmata::fortran;

namespace {

/// The launcher sets it to the bitcode of include/openacc.f90.
constexpr const char *libraryVariable = "PRAGMATA_LIBRARY";

} // namespace

void fortran::linkLibrary(llvm::Module &module) {
  const char *path = getenv(libraryVariable);
  if (!path || llvm::none_of(module, [](llvm::Function &function) {
        llvm::StringRef name = function.getName();
        return function.isDeclaration() &&
               (name.starts_with("acc_") || name.starts_with("pragmata_"));
      }))
    return;
  llvm::SMDiagnostic failure;
  std::unique_ptr<llvm::Module> library =
      llvm::parseIRFile(path, failure, module.getContext());
  if (!library)
    return Compiler::get().fail("cannot read OpenACC's routines: " +
                                failure.getMessage());
  // They are the same for all of our targets.
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  if (llvm::NamedMDNode *flags = library->getModuleFlagsMetadata())
    flags->eraseFromParent();
  for (llvm::GlobalObject &symbol : library->global_objects()) {
    if (!symbol.isDeclaration() && symbol.hasExternalLinkage())
      symbol.setLinkage(llvm::GlobalValue::LinkOnceODRLinkage);
    if (auto *function = llvm::dyn_cast<llvm::Function>(&symbol))
      for (const char *attribute :
           {"target-cpu", "target-features", "tune-cpu"})
        function->removeFnAttr(attribute);
  }
  llvm::Linker::linkModules(module, std::move(library),
                            llvm::Linker::LinkOnlyNeeded);
}
