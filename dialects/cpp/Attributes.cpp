// Upstream attributes that MLIR's C API cannot build. See src/ir/upstream.rs.

#include "mlir/CAPI/IR.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/LLVMIR/LLVMInterfaces.h"

using namespace mlir;

namespace {

/// Reads the fields of an LLVM loop attribute from a dictionary of the same
/// names.
struct Fields {
  DictionaryAttr fields;

  BoolAttr flag(StringRef name) const { return fields.getAs<BoolAttr>(name); }

  IntegerAttr number(StringRef name) const {
    return fields.getAs<IntegerAttr>(name);
  }

  template <typename Make> auto group(StringRef name, Make make) const {
    auto inner = fields.getAs<DictionaryAttr>(name);
    return inner ? make(Fields{inner}) : nullptr;
  }
};

LLVM::LoopAnnotationAttr loopAnnotation(Fields loop) {
  using namespace LLVM;
  MLIRContext *context = loop.fields.getContext();
  auto vectorize = loop.group("vectorize", [&](Fields f) {
    return LoopVectorizeAttr::get(
        context, f.flag("disable"), f.flag("predicateEnable"),
        f.flag("scalableEnable"), f.number("width"), {}, {},
        f.group("followupAll", loopAnnotation));
  });
  auto interleave = loop.group("interleave", [&](Fields f) {
    return LoopInterleaveAttr::get(context, f.number("count"));
  });
  auto unroll = loop.group("unroll", [&](Fields f) {
    return LoopUnrollAttr::get(context, f.flag("disable"), f.number("count"),
                               f.flag("runtimeDisable"), f.flag("full"), {}, {},
                               f.group("followupAll", loopAnnotation));
  });
  auto jam = loop.group("unrollAndJam", [&](Fields f) {
    return LoopUnrollAndJamAttr::get(
        context, f.flag("disable"), f.number("count"),
        f.group("followupOuter", loopAnnotation), {}, {}, {}, {});
  });
  auto licm = loop.group("licm", [&](Fields f) {
    return LoopLICMAttr::get(context, f.flag("disable"), {});
  });
  auto distribute = loop.group("distribute", [&](Fields f) {
    return LoopDistributeAttr::get(context, f.flag("disable"), {}, {}, {},
                                   f.group("followupAll", loopAnnotation));
  });
  auto pipeline = loop.group("pipeline", [&](Fields f) {
    return LoopPipelineAttr::get(context, f.flag("disable"),
                                 f.number("initiationinterval"));
  });
  SmallVector<AccessGroupAttr> groups;
  if (auto group = loop.fields.getAs<AccessGroupAttr>("parallelAccesses"))
    groups.push_back(group);
  return LoopAnnotationAttr::get(context, loop.flag("disableNonforced"),
                                 vectorize, interleave, unroll, jam, licm,
                                 distribute, pipeline, {}, {}, {},
                                 loop.flag("isVectorized"), {}, {}, groups);
}

} // namespace

extern "C" {

MlirAttribute pragmataLoopAnnotationGet(MlirAttribute fields) {
  return wrap(loopAnnotation({cast<DictionaryAttr>(unwrap(fields))}));
}

MlirAttribute pragmataAccessGroupGet(MlirContext context) {
  return wrap(LLVM::AccessGroupAttr::get(unwrap(context)));
}

bool pragmataTakesAccessGroups(MlirOperation op) {
  return isa<LLVM::AccessGroupOpInterface>(unwrap(op));
}

/// The flags of `op` as bits of `arith::FastMathFlags`, or -1 if it takes none.
int32_t pragmataGetFastMath(MlirOperation op) {
  if (auto high = dyn_cast<arith::ArithFastMathInterface>(unwrap(op))) {
    auto flags = high.getFastMathFlagsAttr();
    return flags ? static_cast<int32_t>(flags.getValue()) : 0;
  }
  if (auto low = dyn_cast<LLVM::FastmathFlagsInterface>(unwrap(op))) {
    auto text = stringifyFastmathFlags(low.getFastmathAttr().getValue());
    return static_cast<int32_t>(arith::symbolizeFastMathFlags(text).value_or(
        arith::FastMathFlags::none));
  }
  return -1;
}

void pragmataSetFastMath(MlirOperation raw, int32_t bits) {
  Operation *op = unwrap(raw);
  auto flags = static_cast<arith::FastMathFlags>(bits);
  if (auto high = dyn_cast<arith::ArithFastMathInterface>(op))
    op->setAttr(high.getFastMathAttrName(),
                arith::FastMathFlagsAttr::get(op->getContext(), flags));
  else if (auto low = dyn_cast<LLVM::FastmathFlagsInterface>(op))
    op->setAttr(low.getFastmathAttrName(),
                LLVM::FastmathFlagsAttr::get(
                    op->getContext(),
                    LLVM::symbolizeFastmathFlags(stringifyFastMathFlags(flags))
                        .value_or(LLVM::FastmathFlags::none)));
}

MlirAttribute pragmataNoSignedWrapGet(MlirContext context) {
  return wrap(arith::IntegerOverflowFlagsAttr::get(
      unwrap(context), arith::IntegerOverflowFlags::nsw));
}

MlirAttribute pragmataTargetFeaturesGet(MlirContext context,
                                        MlirStringRef features) {
  return wrap(LLVM::TargetFeaturesAttr::get(
      unwrap(context), StringRef(features.data, features.length)));
}

/// The integer of `type` with only its sign bit set, or with all the others.
MlirAttribute pragmataSignedLimitGet(MlirType raw, bool greatest) {
  Type type = unwrap(raw);
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  return wrap(IntegerAttr::get(type, greatest
                                         ? APInt::getSignedMaxValue(width)
                                         : APInt::getSignedMinValue(width)));
}

/// `value` in `type`, sign-extended or cut to fit.
MlirAttribute pragmataIntegerGet(MlirType raw, int64_t value) {
  Type type = unwrap(raw);
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  return wrap(IntegerAttr::get(type, APInt(64, value).sextOrTrunc(width)));
}
}
