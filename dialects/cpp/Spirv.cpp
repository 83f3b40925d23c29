// Serializes a spirv.module. The C API can do that only within a gpu.module.
// See src/ir/ffi.rs.

#include "mlir/CAPI/IR.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Target/SPIRV/Serialization.h"

using namespace mlir;

extern "C" bool pragmataSerializeSpirv(MlirOperation module,
                                       void (*take)(const uint32_t *, size_t,
                                                    void *),
                                       void *data) {
  SmallVector<uint32_t, 0> words;
  if (failed(spirv::serialize(cast<spirv::ModuleOp>(unwrap(module)), words)))
    return false;
  take(words.data(), words.size(), data);
  return true;
}
