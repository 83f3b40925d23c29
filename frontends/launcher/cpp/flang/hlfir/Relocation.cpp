#include "Relocation.h"

using namespace pragmata;
using namespace pragmata::fortran;
using hlfir::Entity;
namespace arith = mlir::arith;

namespace {

/// The type that `declareLike` takes for `variable`.
Type memoryTypeOf(Value variable) {
  auto whole = variable.getDefiningOp<hlfir::DeclareOp>();
  return whole ? whole.getMemref().getType() : variable.getType();
}

/// Whether `use` gets at the data of a variable, which must then exist.
bool needsData(OpOperand &use) {
  Operation *op = use.getOwner();
  if (isa<fir::BoxAddrOp, fir::ConvertOp, fir::LoadOp>(op) &&
      viewedBy(op->getResult(0)))
    return llvm::all_of(op->getUses(), needsData);
  return isa<fir::LoadOp, fir::StoreOp, fir::BoxDimsOp, fir::PrefetchOp,
             hlfir::AssignOp, hlfir::DesignateOp>(op);
}

/// The uses of `copy` that may ask whether it exists. A choice between two
/// addresses would hide the copy from the raiser, so only these get one.
SmallVector<OpOperand *> questionsTo(Value copy, const Extent &scope) {
  SmallVector<OpOperand *> asking;
  for (OpOperand &use : copy.getDefiningOp()->getUses())
    if (scope.contains(use.getOwner()) && !needsData(use))
      asking.push_back(&use);
  return asking;
}

} // namespace

Layout Layout::of(Builder &b, Value variable, hlfir::DesignateOp section) {
  size_t rank = Entity(variable).getRank();
  SmallVector<Value> all = b.when(presenceOf(b, variable), [&] {
    Entity data = hlfir::derefPointersAndAllocatables(
        b.loc, b, Entity(recompute(b, variable)));
    Value address = hlfir::genVariableRawAddress(b.loc, b, data);
    Value length =
        data.isCharacter() ? hlfir::genCharLength(b.loc, b, data) : b.index(1);
    SmallVector<Value> axes;
    Value stride = b.index(1), ends[] = {b.index(0), b.index(0)};
    SmallVector<Value> subscripts(section ? section.getIndices()
                                          : mlir::ValueRange());
    const Value *subscript = subscripts.begin();
    for (unsigned axis = 0; axis < rank; ++axis) {
      Value lower =
          b.convert(b.getIndexType(), hlfir::genLBound(b.loc, b, data, axis));
      Value extent =
          b.convert(b.getIndexType(), hlfir::genExtent(b.loc, b, data, axis));
      axes.append({lower, extent});
      auto offset = [&](Value index) -> Value {
        return b.make<arith::SubIOp>(
            b.convert(b.getIndexType(), recompute(b, index)), lower);
      };
      Value low = b.index(0), high = b.make<arith::SubIOp>(extent, b.index(1));
      if (section && section.getIsTriplet()[axis]) {
        low = offset(subscript[0]), high = offset(subscript[1]);
        if (fir::getIntIfConstant(subscript[2]).value_or(1) < 0)
          std::swap(low, high);
        subscript += 3;
      } else if (section) {
        low = high = offset(*subscript++);
      }
      for (auto [end, index] : llvm::zip(ends, std::array{low, high}))
        end = b.make<arith::AddIOp>(end, b.make<arith::MulIOp>(index, stride));
      stride = b.make<arith::MulIOp>(stride, extent);
    }
    Value count =
        section ? b.make<arith::AddIOp>(b.make<arith::SubIOp>(ends[1], ends[0]),
                                        b.index(1))
                : stride;
    if (Entity(variable).isMutableBox() || Entity(variable).mayBeOptional())
      count = b.make<arith::SelectOp>(b.genIsNotNullAddr(b.loc, address), count,
                                      b.index(0));
    axes.append({address, b.convert(b.getIndexType(), length), ends[0], count});
    return axes;
  });
  Layout layout{all[2 * rank],     all[2 * rank + 1], {}, {},
                all[2 * rank + 2], all[2 * rank + 3]};
  for (size_t axis = 0; axis < rank; ++axis) {
    layout.lowers.push_back(all[2 * axis]);
    layout.extents.push_back(all[2 * axis + 1]);
  }
  return layout;
}

Value fortran::moveTo(Builder &b, const Extent &scope, Value variable,
                      Value memory) {
  Value copy = declareLike(b, variable, memory);
  substitute(scope, variable, copy);
  Value isPresent = variable.getDefiningOp<hlfir::DeclareOp>()
                        ? presenceOf(b, variable)
                        : Value();
  for (OpOperand *use :
       isPresent ? questionsTo(copy, scope) : SmallVector<OpOperand *>()) {
    Builder at = Builder::before(use->getOwner());
    use->set(at.make<arith::SelectOp>(
        isPresent, use->get(), at.make<fir::AbsentOp>(use->get().getType())));
  }
  return copy;
}

Value fortran::relocate(Builder &b, const Extent &scope, Value variable,
                        const Layout &layout, Value address, Value mold) {
  Type type = memoryTypeOf(variable);
  auto boxType = dyn_cast<fir::BaseBoxType>(fir::unwrapRefType(type));
  if (!boxType)
    return moveTo(b, scope, variable, address);
  auto describe = [&](Value data) -> Value {
    SmallVector<Value> lengths;
    if (fir::characterWithDynamicLen(Entity(variable).getFortranElementType()))
      lengths.push_back(layout.length);
    Value shape = layout.extents.empty()
                      ? Value()
                      : b.genShape(b.loc, layout.lowers, layout.extents);
    Value box = b.make<fir::EmboxOp>(
        boxType, b.convert(boxType.getBaseAddressType(), data), shape, Value(),
        lengths, mold);
    if (type == boxType)
      return box;
    Value descriptor = b.createTemporary(b.loc, boxType);
    b.store(box, descriptor);
    return descriptor;
  };
  Value copy = moveTo(b, scope, variable, describe(address));
  if (type == boxType)
    return copy;
  SmallVector<OpOperand *> asking = questionsTo(copy, scope);
  if (!asking.empty()) {
    Value orNull = b.make<arith::SelectOp>(
        b.genIsNotNullAddr(b.loc, layout.address), address,
        b.createNullConstant(b.loc, address.getType()));
    Value other = declareLike(b, variable, describe(orNull));
    for (OpOperand *use : asking)
      use->set(other);
  }
  return copy;
}

void fortran::readdress(Builder &b, const Extent &scope, Value variable,
                        llvm::function_ref<Value(Value)> translate) {
  Type type = memoryTypeOf(variable);
  auto boxType = dyn_cast<fir::BaseBoxType>(fir::unwrapRefType(type));
  Value isPresent = presenceOf(b, variable);
  if (!boxType) {
    Value address =
        hlfir::genVariableRawAddress(b.loc, b, Entity(recompute(b, variable)));
    Value own = b.convert(address.getType(), translate(address));
    if (isa<fir::BoxCharType>(variable.getType()) && !fir::isa_ref_type(type))
      own = b.make<fir::EmboxCharOp>(
          type, own, hlfir::genCharLength(b.loc, b, Entity(variable)));
    moveTo(b, scope, variable, own);
    return;
  }
  // A descriptor starts with its address.
  Value descriptor = b.createTemporary(b.loc, boxType);
  b.when(isPresent, [&] {
    Value original = recompute(b, variable);
    b.store(type == boxType ? original : b.load(original), descriptor);
    Type word = b.getI64Type();
    Value own =
        b.convert(word, translate(b.make<fir::BoxAddrOp>(b.load(descriptor))));
    Value cell = b.createTemporary(b.loc, fir::SequenceType::get({1}, word));
    b.store(own, b.convert(b.getRefType(word), cell));
    // Unlike a store, a copy has no type by which it could be told from the
    // descriptor.
    b.make<fir::CopyOp>(cell, b.convert(cell.getType(), descriptor),
                        /*no_overlap=*/true);
    return SmallVector<Value>();
  });
  moveTo(b, scope, variable, type == boxType ? b.load(descriptor) : descriptor);
}
