// What is left to do once flang has made FIR, and so loops of array syntax.

#include "../Steps.h"
#include "Ir.h"

#include "flang/Optimizer/Support/DataLayout.h"
#include "llvm/Support/FormatVariadic.h"

using namespace pragmata;
using namespace pragmata::fortran;
namespace arith = mlir::arith;

namespace {

/// Calls `visit` with the id and the code of each marked region.
void forEachRegion(
    mlir::ModuleOp module,
    llvm::function_ref<void(unsigned id, Operation *begin, const Extent &)>
        visit) {
  for (auto function : module.getOps<mlir::func::FuncOp>()) {
    std::map<unsigned, std::pair<Operation *, Operation *>> ends;
    function.walk([&](fir::CallOp call) {
      if (auto marker = parseMarkerName(calleeOf(call));
          marker && marker->first <= MarkerKind::End)
        (marker->first == MarkerKind::End ? ends[marker->second].second
                                          : ends[marker->second].first) = call;
    });
    for (auto [id, pair] : ends)
      if (pair.first)
        visit(id, pair.first, Extent(pair.first, pair.second));
  }
}

/// Computes the address of `element` as flang would, with a marker on the
/// stride of the first axis.
void expectUnitStride(fir::ArrayCoorOp element, uint64_t bytes) {
  Builder b = Builder::before(element);
  Value box = element.getMemref(), offset = b.index(0);
  auto shift = element.getShape()
                   ? element.getShape().getDefiningOp<fir::ShiftOp>()
                   : nullptr;
  constexpr auto nsw = arith::IntegerOverflowFlags::nsw;
  for (auto [axis, subscript] : llvm::enumerate(element.getIndices())) {
    auto asIndex = [&](Value value) {
      return b.convert(b.getIndexType(), value);
    };
    Value stride =
        b.make<fir::BoxDimsOp>(box, b.index(static_cast<int64_t>(axis)))
            .getByteStride();
    if (axis == 0)
      stride = asIndex(b.marker(MarkerKind::Expect, 0, {},
                                {stride, b.index(static_cast<int64_t>(bytes))},
                                {b.getI64Type()})
                           .getResult(0));
    Value lower = shift ? asIndex(shift.getOrigins()[axis]) : b.index(1);
    Value steps = b.make<arith::SubIOp>(asIndex(subscript), lower, nsw);
    offset = b.make<arith::AddIOp>(
        offset, b.make<arith::MulIOp>(steps, stride, nsw), nsw);
  }
  Type allBytes = b.getRefType(fir::SequenceType::get(
      {fir::SequenceType::getUnknownExtent()}, b.getI8Type()));
  Value address = b.make<fir::CoordinateOp>(
      b.getRefType(b.getI8Type()),
      b.convert(allBytes, b.make<fir::BoxAddrOp>(box)), offset);
  element.replaceAllUsesWith(b.convert(element.getType(), address));
  element.erase();
}

/// Says that the index of a DO CONCURRENT or a FORALL fits its variable.
void narrowWithoutWrapping(Value index) {
  for (Operation *user : llvm::to_vector(index.getUsers())) {
    auto type =
        isa<fir::ConvertOp>(user) ? user->getResult(0).getType() : Type();
    if (!type || !type.isSignlessInteger() ||
        type.getIntOrFloatBitWidth() >= 64)
      continue;
    Builder b = Builder::before(user);
    user->replaceAllUsesWith(
        b.make<arith::TruncIOp>(type, b.convert(b.getI64Type(), index),
                                arith::IntegerOverflowFlags::nsw));
    user->erase();
  }
}

/// Whether the elements that `box` describes most likely lie side by side.
bool isLikelyDense(Value box) {
  while (auto view = box.getDefiningOp<fir::ReboxOp>()) {
    auto slice = view.getSlice() ? view.getSlice().getDefiningOp<fir::SliceOp>()
                                 : nullptr;
    if (slice && (!slice.getFields().empty() ||
                  fir::getIntIfConstant(slice.getTriples()[2]) != 1))
      return false;
    box = view.getBox();
  }
  return !box.getDefiningOp<fir::EmboxOp>();
}

/// The first descriptor of those that have the same address as `box`.
Value firstOf(Value box) {
  if (auto view = box.getDefiningOp<fir::ReboxOp>(); view && !view.getSlice())
    return firstOf(view.getBox());
  auto variable = box.getDefiningOp<fir::DeclareOp>();
  return variable &&
                 !cast<fir::FortranVariableOpInterface>(*variable).isOptional()
             ? firstOf(variable.getMemref())
             : box;
}

/// Reads ahead of `begin` the fields of the descriptors that exist there. Each
/// array then has one address in the region.
void hoistFields(Operation *begin, const Extent &extent) {
  Builder b = Builder::before(begin);
  llvm::DenseMap<Value, Value> addresses;
  for (Operation *op : extent.all()) {
    if (!isa<fir::BoxAddrOp, fir::BoxDimsOp>(op) ||
        extent.defines(op->getOperand(0)))
      continue;
    Value first = firstOf(op->getOperand(0));
    if (!isa<fir::BaseBoxType>(first.getType()) ||
        !(isa<mlir::BlockArgument>(first) ||
          first.getDefiningOp<fir::LoadOp>()))
      continue;
    if (auto address = dyn_cast<fir::BoxAddrOp>(op)) {
      Value &known = addresses[first];
      known = known ? known : b.make<fir::BoxAddrOp>(first);
      address.replaceAllUsesWith(
          Builder::before(op).convert(address.getType(), known));
      address.erase();
    } else if (auto axis = fir::getIntIfConstant(op->getOperand(1))) {
      op->setOperand(1, b.index(*axis));
      op->moveBefore(begin);
    }
  }
}

} // namespace

void fortran::describeStrides(mlir::ModuleOp module) {
  mlir::DataLayout layout = *fir::support::getOrSetMLIRDataLayout(module);
  fir::KindMapping kinds = fir::getKindMapping(module);
  forEachRegion(module, [&](unsigned, Operation *begin, const Extent &extent) {
    for (fir::ArrayCoorOp element : extent.all<fir::ArrayCoorOp>()) {
      Value box = element.getMemref(), shape = element.getShape();
      Type type = fir::unwrapRefType(element.getType());
      if (!isa<fir::BoxType>(box.getType()) || element.getSlice() ||
          !isLikelyDense(box) ||
          (shape && !shape.getDefiningOp<fir::ShiftOp>()) ||
          fir::hasDynamicSize(type) || fir::isa_volatile_type(box.getType()))
        continue;
      if (auto size = fir::getTypeSizeAndAlignment(element.getLoc(), type,
                                                   layout, kinds))
        expectUnitStride(element, llvm::alignTo(size->first, size->second));
    }
    hoistFields(begin, extent);
    for (Operation *op : extent.all<mlir::LoopLikeOpInterface>())
      if (isa<fir::DoLoopOp, fir::DoConcurrentLoopOp>(op))
        narrowWithoutWrapping(op->getRegion(0).getArgument(0));
  });
  declareCallees(module);
}

void fortran::reportRuntimeCalls(mlir::ModuleOp module,
                                 Directives &directives) {
  forEachRegion(module, [&](unsigned id, Operation *, const Extent &extent) {
    const Directive &directive = directives.all[id];
    if (directive.name != "kernels")
      return;
    for (fir::CallOp call : extent.all<fir::CallOp>()) {
      StringRef name = calleeOf(call);
      if (name.consume_front("_FortranA") && !name.starts_with("io") &&
          !call->getParentOfType<fir::DoLoopOp>() &&
          !name.starts_with("IsContiguous") &&
          llvm::any_of(call.getArgs(), [](Value argument) {
            return isa<fir::SequenceType>(
                fir::unwrapPassByRefType(unconverted(argument).getType()));
          }))
        directive.row->decide(
            "adjusted",
            llvm::formatv(
                "line {0}: flang's runtime does its {1} on one thread",
                lineOf(call), name));
    }
  });
}
