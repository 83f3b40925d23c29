// Imports LLVM bitcode into the LLVM dialect, which the C API cannot do.

#include "mlir/Target/LLVMIR/Import.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMIRToLLVMTranslation.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"

/// Returns a null module after it has emitted an error.
extern "C" MlirModule pragmataImportBitcode(MlirContext raw,
                                            MlirStringRef bitcode) {
  mlir::MLIRContext *context = unwrap(raw);
  mlir::registerLLVMDialectImport(*context);
  context->getOrLoadDialect("llvm");
  context->getOrLoadDialect("dlti");
  llvm::LLVMContext own;
  auto module =
      llvm::parseBitcodeFile(llvm::MemoryBufferRef(unwrap(bitcode), ""), own);
  if (!module) {
    mlir::emitError(mlir::UnknownLoc::get(context),
                    llvm::toString(module.takeError()));
    return {};
  }
  return wrap(mlir::translateLLVMIRToModule(
                  std::move(*module), context, /*emitExpensiveWarnings=*/false,
                  /*dropDICompositeTypeElements=*/true,
                  /*loadAllDialects=*/false)
                  .release());
}
