// Flang's steps from FIR to LLVM IR, without the verifier that it runs after
// each of its fifty passes, and that takes half their time.
#pragma once

#include "flang/Frontend/CompilerInstance.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/IR/Module.h"

namespace pragmata::fortran {

/// A module with the attributes of `module`, and with one empty function.
mlir::OwningOpRef<mlir::ModuleOp> makeSample(mlir::ModuleOp module);

/// `sample` is what flang has made of the result of `makeSample`. It shows
/// what the command line means for a module. Returns null after an error.
std::unique_ptr<llvm::Module>
translateLike(const llvm::Module &sample, mlir::ModuleOp module,
              Fortran::frontend::CompilerInstance &flang, llvm::StringRef file);

} // namespace pragmata::fortran
