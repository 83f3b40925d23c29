#include "Descriptors.h"

#include "Regions.h"

#include "flang/Optimizer/Builder/MutableBox.h"

using namespace pragmata;
using namespace pragmata::fortran;
using hlfir::Entity;
using Flags = fir::FortranVariableFlagsEnum;
namespace arith = mlir::arith;

namespace {

/// Whether `value` is the address of a descriptor, or of what may hold one.
bool mayHoldDescriptor(Value value) {
  return hlfir::isFortranVariableType(value.getType()) &&
         (Entity(value).isMutableBox() || !Entity(value).hasIntrinsicType());
}

bool mayChangeDescriptor(Operation *op) {
  if (isa<fir::StoreOp, hlfir::AssignOp>(op))
    return mayHoldDescriptor(op->getOperand(1));
  bool isOpaque =
      isa<fir::CallOp, fir::DispatchOp, fir::CopyOp, hlfir::YieldOp>(op) &&
      !parseMarkerName(calleeOf(op));
  return isOpaque && llvm::any_of(op->getOperands(), [](Value operand) {
           return mayHoldDescriptor(operand) ||
                  mayHoldDescriptor(unconverted(operand));
         });
}

class Hoister {
public:
  Hoister(const Extent &extent, const Builder &b, Effects &effects,
          Effects::Hidden hidden)
      : extent(extent), b(b), effects(effects), hidden(std::move(hidden)) {}

  bool isInvariant(Value value) {
    Operation *op = value.getDefiningOp();
    if (auto variable = dyn_cast_or_null<hlfir::DeclareOp>(op))
      return !extent.contains(op) &&
             !has(variable, Flags::optional | Flags::fortran_volatile);
    if (!extent.defines(value))
      return true;
    if (auto load = dyn_cast_or_null<fir::LoadOp>(op);
        load && !isa<fir::BaseBoxType>(load.getType()))
      return isInvariant(load.getMemref()) && isUnwritten(load.getMemref());
    if (auto part = dyn_cast_or_null<hlfir::DesignateOp>(op);
        part && Entity(value).isArray() && !part.getComponent())
      return false;
    return isa_and_nonnull<hlfir::DesignateOp, fir::LoadOp, fir::BoxAddrOp,
                           fir::ConvertOp, fir::ShapeOp, fir::ShapeShiftOp,
                           arith::ConstantOp, arith::AddIOp, arith::SubIOp>(
               op) &&
           llvm::all_of(op->getOperands(),
                        [&](Value operand) { return isInvariant(operand); });
  }

  /// An unallocated descriptor stands in for one that does not exist.
  Value hoist(fir::LoadOp load) {
    for (auto [address, descriptor] : known)
      if (areEquivalent(address, load.getMemref()))
        return descriptor;
    exists = b.createBool(b.loc, true);
    return known.emplace_back(load.getMemref(), copy(load)).second;
  }

private:
  bool isUnwritten(Value address) {
    auto scalar = address.getDefiningOp<hlfir::DeclareOp>();
    return scalar && !isSecondName(scalar) && !scalar.getStorage() &&
           !has(scalar, Flags::target) && !hidden.on(scalar).writes &&
           llvm::none_of(effects.accessesOf(address, extent),
                         [](Access it) { return it.effect.writes; });
  }

  void require(Value condition) {
    exists = b.make<arith::AndIOp>(exists, condition);
  }

  Value copy(Value value) {
    if (!extent.defines(value))
      return value;
    Operation *op = value.getDefiningOp();
    mlir::IRMapping mapping;
    for (Value operand : op->getOperands())
      mapping.map(operand, copy(operand));
    if (auto load = dyn_cast<fir::LoadOp>(op);
        load && isa<fir::BaseBoxType>(load.getType()))
      return loadDescriptor(mapping.lookup(load.getMemref()));
    Operation *same = b.clone(*op, mapping);
    if (auto part = dyn_cast<hlfir::DesignateOp>(same))
      requireElement(part);
    return same->getResult(0);
  }

  Value loadDescriptor(Value address) {
    Type type = fir::unwrapRefType(address.getType());
    Value spare = b.createTemporary(b.loc, type);
    b.store(fir::factory::createUnallocatedBox(b, b.loc, type, {}), spare);
    return b.load(b.make<arith::SelectOp>(exists, address,
                                          b.convert(address.getType(), spare)));
  }

  void requireElement(hlfir::DesignateOp part) {
    Entity whole(part.getMemref());
    require(b.genIsNotNullAddr(b.loc,
                               hlfir::genVariableRawAddress(b.loc, b, whole)));
    for (auto [axis, subscript] : llvm::enumerate(part.getIndices())) {
      auto asIndex = [&](Value number) {
        return b.convert(b.getIndexType(), number);
      };
      Value offset = b.make<arith::SubIOp>(
          asIndex(subscript), asIndex(hlfir::genLBound(b.loc, b, whole, axis)));
      require(b.make<arith::CmpIOp>(
          arith::CmpIPredicate::ult, offset,
          asIndex(hlfir::genExtent(b.loc, b, whole, axis))));
    }
  }

  const Extent &extent;
  Builder b;
  Effects &effects;
  Effects::Hidden hidden;
  Value exists;
  SmallVector<std::pair<Value, Value>> known;
};

} // namespace

void fortran::hoistNestedDescriptors(const Extent &extent, const Builder &ahead,
                                     Effects &effects) {
  SmallVector<Operation *> all = extent.all();
  Effects::Hidden hidden = effects.hiddenIn(all);
  auto isChanged = [](auto &it) {
    return it.second.writes && mayHoldDescriptor(it.first.getBase());
  };
  if (hidden.hasUnknown || llvm::any_of(hidden.variables, isChanged) ||
      llvm::any_of(all, mayChangeDescriptor))
    return;
  for (fir::LoadOp load : extent.all<fir::LoadOp>())
    if (isa<fir::BoxType>(load.getType()))
      llvm::for_each(Path::of(load).parts, splitSubscripts);
  Extent edited = extent.refreshed();
  Hoister hoister(edited, ahead, effects, std::move(hidden));
  auto isWanted = [&](fir::LoadOp load) {
    Path path = Path::of(load);
    auto isAssumedSize = [](hlfir::DesignateOp part) {
      return !part.getIndices().empty() &&
             !isa<fir::BaseBoxType>(part.getMemref().getType()) &&
             fir::hasDynamicSize(
                 fir::unwrapRefType(part.getMemref().getType()));
    };
    return isa<fir::BoxType>(load.getType()) && !mayHoldDescriptor(load) &&
           !path.parts.empty() && llvm::none_of(path.parts, isAssumedSize) &&
           hoister.isInvariant(load);
  };
  SmallVector<fir::LoadOp> loads =
      llvm::filter_to_vector(extent.all<fir::LoadOp>(), isWanted);
  for (fir::LoadOp load : loads)
    load.replaceAllUsesWith(hoister.hoist(load));
}
