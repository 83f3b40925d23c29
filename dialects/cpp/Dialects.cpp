// Includes the code that TableGen generates from ods/, and registers it.

#include "Syntax.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Target/LLVMIR/LLVMTranslationInterface.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/Metadata.h"

using namespace mlir;

extern "C" bool pragmataVerify(MlirOperation op);

namespace pragmata {
static LogicalResult verifyInRust(Operation *op) {
  return success(pragmataVerify(wrap(op)));
}
} // namespace pragmata

// clang-format off
#include "HintDialect.h.inc"
#include "HintDialect.cpp.inc"
#define GET_OP_CLASSES
#include "HintOps.h.inc"
#define GET_OP_CLASSES
#include "HintOps.cpp.inc"

#include "OaccDialect.h.inc"
#include "OaccDialect.cpp.inc"
#define GET_OP_CLASSES
#include "OaccOps.h.inc"
#define GET_OP_CLASSES
#include "OaccOps.cpp.inc"

#include "CacheDialect.h.inc"
#include "CacheDialect.cpp.inc"
#define GET_OP_CLASSES
#include "CacheOps.h.inc"
#define GET_OP_CLASSES
#include "CacheOps.cpp.inc"

#include "FeatureDialect.h.inc"
#include "FeatureDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "FeatureTypes.h.inc"
#define GET_TYPEDEF_CLASSES
#include "FeatureTypes.cpp.inc"
#define GET_OP_CLASSES
#include "FeatureOps.h.inc"
#define GET_OP_CLASSES
#include "FeatureOps.cpp.inc"
// clang-format on

namespace pragmata {
namespace {

struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final {
    return true;
  }

  /// An orphaned loop takes its level from its function, so it stays there.
  bool isLegalToInline(Operation *op, Region *, bool, IRMapping &) const final {
    return !isa<oacc::NestOp>(op) || op->getParentOfType<oacc::LaunchOp>();
  }
};

/// Turns `hint.number` on a back edge into `!pragmata.loop`, by which the back
/// end knows the loop.
struct LoopNumberTranslation : LLVMTranslationDialectInterface {
  using LLVMTranslationDialectInterface::LLVMTranslationDialectInterface;

  LogicalResult amendOperation(Operation *,
                               ArrayRef<llvm::Instruction *> instructions,
                               NamedAttribute attribute,
                               LLVM::ModuleTranslation &) const final {
    auto number = dyn_cast<IntegerAttr>(attribute.getValue());
    if (!number || attribute.getName() != "hint.number")
      return success();
    for (llvm::Instruction *instruction : instructions) {
      llvm::LLVMContext &context = instruction->getContext();
      auto *constant = llvm::ConstantAsMetadata::get(
          llvm::ConstantInt::get(context, number.getValue()));
      instruction->setMetadata("pragmata.loop",
                               llvm::MDNode::get(context, constant));
    }
    return success();
  }
};

} // namespace

void hint::HintDialect::initialize() {
#define GET_OP_LIST
  addOperations<
#include "HintOps.cpp.inc"
      >();
  addInterfaces<Inliner, LoopNumberTranslation>();
}

void oacc::OaccDialect::initialize() {
#define GET_OP_LIST
  addOperations<
#include "OaccOps.cpp.inc"
      >();
  addInterfaces<Inliner>();
}

void cache::CacheDialect::initialize() {
#define GET_OP_LIST
  addOperations<
#include "CacheOps.cpp.inc"
      >();
  addInterfaces<Inliner>();
}

void feature::FeatureDialect::initialize() {
#define GET_OP_LIST
  addOperations<
#include "FeatureOps.cpp.inc"
      >();
  addTypes<PredType>();
  addInterfaces<Inliner>();
}

} // namespace pragmata

extern "C" {
MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Hint, hint, pragmata::hint::HintDialect)
MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Oacc, oacc, pragmata::oacc::OaccDialect)
MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Cache, cache,
                                      pragmata::cache::CacheDialect)
MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Feature, feature,
                                      pragmata::feature::FeatureDialect)

bool pragmataTypeIsAPredicate(MlirType type) {
  return isa<pragmata::feature::PredType>(unwrap(type));
}
}
