#include "Arrays.h"

#include "Compiler.h"
#include "Fusion.h"

#include "flang/Optimizer/Builder/MutableBox.h"
#include "flang/Optimizer/Builder/Runtime/Stop.h"

using namespace pragmata;
using namespace pragmata::fortran;
using hlfir::Entity;
namespace arith = mlir::arith;

namespace {

/// Memory that a statement reads.
struct Read {
  Value variable;
  /// Whether each element of the statement reads only its own element of it.
  bool isElementwise;
};

/// Whether `subscripts` select the element at the one-based `indices`.
bool areOwnIndices(mlir::ValueRange subscripts, mlir::ValueRange indices) {
  return llvm::equal(subscripts, indices, [](Value subscript, Value index) {
    auto shifted = subscript.getDefiningOp<arith::AddIOp>();
    return subscript == index || (shifted && shifted.getLhs() == index);
  });
}

/// Whether the two are the same section, or have no element in common, as
/// `a(:, i)` and `a(:, j)` do.
bool areParallel(Value one, Value other) {
  auto left = one.getDefiningOp<hlfir::DesignateOp>(),
       right = other.getDefiningOp<hlfir::DesignateOp>();
  if (!left || !right || left.getComponent() || right.getComponent() ||
      left.getComplexPart() != right.getComplexPart() ||
      left.getIsTriplet() != right.getIsTriplet() ||
      !areEquivalent(left.getMemref(), right.getMemref()))
    return false;
  unsigned at = 0;
  for (bool isTriplet : left.getIsTriplet())
    for (unsigned count = isTriplet ? 3 : 1; count; --count, ++at)
      if (isTriplet &&
          !areEquivalent(left.getIndices()[at], right.getIndices()[at]))
        return false;
  return true;
}

/// The reads that a statement delays until it computes its elements.
class Reads {
public:
  explicit Reads(Effects &effects) : effects(effects) {}

  void add(Value value, bool isElementwise) {
    Operation *source = value.getDefiningOp();
    if (!isa<hlfir::ExprType>(value.getType())) {
      if (hlfir::isFortranVariableType(value.getType()))
        all.push_back({value, isElementwise});
    } else if (auto elemental = dyn_cast_or_null<hlfir::ElementalOp>(source)) {
      isSound &= !elemental.isOrdered();
      elemental.getRegion().walk([&](Operation *op) {
        addOperation(op, isElementwise ? elemental.getIndices()
                                       : mlir::ValueRange());
      });
    } else if (source) {
      for (Value operand : source->getOperands())
        add(operand, false);
    }
  }

  /// `indices` select the element that `op` helps to compute, if there are any.
  void addOperation(Operation *op, mlir::ValueRange indices = {}) {
    if (auto apply = dyn_cast<hlfir::ApplyOp>(op))
      return add(apply.getExpr(),
                 !indices.empty() && llvm::equal(apply.getIndices(), indices));
    if (isa<fir::CallOp, fir::DispatchOp>(op))
      calls.push_back(op);
    if (isa<fir::BoxDimsOp, hlfir::DestroyOp>(op) ||
        (op->getNumResults() && viewedBy(op->getResult(0))))
      return;
    for (Value operand : op->getOperands()) {
      auto element = operand.getDefiningOp<hlfir::DesignateOp>();
      if (element && !element.getComponent() && !indices.empty() &&
          areOwnIndices(element.getIndices(), indices))
        add(element.getMemref(), true);
      else if (Path::of(operand).root)
        add(operand, false);
    }
  }

  /// Whether `target` can be assigned element by element.
  bool allowAssigning(Value target) const {
    Path path = Path::of(target);
    Effects::Hidden hidden = effects.hiddenIn(calls);
    return isSound && path.root && !hidden.on(path.root) &&
           !(hidden.hasUnknown && effects.isExposed(path.root)) &&
           (calls.empty() || !(path.isTarget || path.isPointee)) &&
           llvm::all_of(all, [&](Read read) {
             return isOwnElement(read, target) ||
                    (read.isElementwise &&
                     areParallel(read.variable, target)) ||
                    !path.mayOverlap(Path::of(read.variable));
           });
  }

  /// Whether it reads `target` whole, which thus has the shape of the result.
  bool conformTo(Value target) const {
    return llvm::any_of(all,
                        [&](Read read) { return isOwnElement(read, target); });
  }

private:
  static bool isOwnElement(Read read, Value target) {
    auto descriptor = read.variable.getDefiningOp<fir::LoadOp>();
    return read.isElementwise &&
           (areEquivalent(read.variable, target) ||
            (descriptor && areEquivalent(descriptor.getMemref(), target)));
  }

  Effects &effects;
  SmallVector<Read> all;
  SmallVector<Operation *> calls;
  bool isSound = true;
};

bool hasNumbers(Value value) {
  return fir::isa_trivial(hlfir::getFortranElementType(value.getType()));
}

/// Gives the allocatable `target` the shape of `source`, if it has another.
void reallocate(Builder &b, Entity target, Entity source) {
  auto box = *hlfir::translateToExtendedValue(b.loc, b,
                                              target.getIfVariableInterface())
                  .getBoxOf<fir::MutableBoxValue>();
  SmallVector<Value> lowers;
  for (int axis = 0; source.isVariable() && axis < source.getRank(); ++axis)
    lowers.push_back(hlfir::genLBound(b.loc, b, source, axis));
  fir::factory::finalizeRealloc(
      b, b.loc, box, lowers, /*takeLboundsIfRealloc=*/true,
      fir::factory::genReallocIfNeeded(
          b, b.loc, box, hlfir::genExtentsVector(b.loc, b, source), {}));
}

/// Stands in for `reallocate`, since a kernel cannot change the host's memory.
void requireShape(Builder &b, Entity target, Entity source) {
  target = hlfir::derefPointersAndAllocatables(b.loc, b, target);
  Value differs =
      b.genIsNullAddr(b.loc, hlfir::genVariableRawAddress(b.loc, b, target));
  for (auto [own, wanted] :
       llvm::zip(hlfir::genExtentsVector(b.loc, b, target),
                 hlfir::genExtentsVector(b.loc, b, source)))
    differs = b.make<arith::OrIOp>(
        differs, b.make<arith::CmpIOp>(arith::CmpIPredicate::ne, own,
                                       b.convert(own.getType(), wanted)));
  b.when(differs, [&] {
    fir::runtime::genReportFatalUserError(
        b, b.loc,
        "under --offload, an assignment in a construct cannot allocate");
    return SmallVector<Value>();
  });
}

/// The outermost loops of the statements that have been lowered.
using Statements = SmallVector<fir::DoLoopOp>;

/// Moves `b` into loops over the elements of `array`, and returns their
/// indices.
SmallVector<Value> openLoops(Builder &b, Entity array, Statements &lowered) {
  hlfir::LoopNest nest =
      hlfir::genLoopNest(b.loc, b, hlfir::genExtentsVector(b.loc, b, array),
                         /*isUnordered=*/true);
  lowered.push_back(cast<fir::DoLoopOp>(nest.outerOp));
  b.setInsertionPointToStart(nest.body);
  return nest.oneBasedIndices;
}

/// A temporary with the elements of `array`.
hlfir::AssociateOp copyOf(Builder &b, Entity array) {
  if (array.isVariable())
    array = Entity(hlfir::genElementalOp(
        b.loc, b, array.getFortranElementType(),
        hlfir::genShape(b.loc, b, array), {},
        [&](mlir::Location place, fir::FirOpBuilder &inner,
            mlir::ValueRange indices) {
          return hlfir::loadElementAt(place, inner, array, indices);
        },
        /*isUnordered=*/true));
  return hlfir::genAssociateExpr(b.loc, b, array, array.getType(), ".copy");
}

void lowerAssignment(hlfir::AssignOp assignment, Effects &effects,
                     Statements &lowered) {
  Entity target(assignment.getLhs()), source(assignment.getRhs());
  // The host can leave the hard cases to flang's runtime library.
  bool isForHost = !Compiler::hasDevices();
  bool isHard = !target.isArray() ||
                (target.isMutableBox() && !target.getIfVariableInterface());
  if (!hasNumbers(target) || !hasNumbers(source) ||
      (!target.isArray() && !target.isMutableBox()))
    return;
  Reads reads(effects);
  if (source.isArray())
    reads.add(source, true);
  bool isInPlace = reads.allowAssigning(target);
  if (isForHost && (isHard || !isInPlace))
    return;
  Builder b = Builder::before(assignment);
  if (assignment.isAllocatableAssignment() && source.isArray() &&
      !reads.conformTo(target))
    (isForHost ? reallocate : requireShape)(b, target, source);
  bool needsCopy = source.isArray() && !isInPlace;
  hlfir::AssociateOp copy = needsCopy ? copyOf(b, source) : nullptr;
  source = copy ? Entity(copy.getBase())
                : hlfir::loadTrivialScalar(b.loc, b, source);
  target = hlfir::derefPointersAndAllocatables(b.loc, b, target);
  SmallVector<Value> indices =
      target.isArray() ? openLoops(b, target, lowered) : SmallVector<Value>();
  b.make<hlfir::AssignOp>(hlfir::loadElementAt(b.loc, b, source, indices),
                          hlfir::getElementAt(b.loc, b, target, indices));
  if (copy)
    Builder::before(assignment).make<hlfir::EndAssociateOp>(copy);
  assignment.erase();
}

/// A WHERE whose masks and assignments can all run in one loop.
class Where {
public:
  Where(hlfir::WhereOp whole, Effects &effects)
      : whole(whole), reads(effects) {}

  void lower(Statements &lowered) {
    auto stop = [](hlfir::ExactlyOnceOp) {
      return mlir::WalkResult::interrupt();
    };
    if (whole.walk(stop).wasInterrupted() || !collect(whole) ||
        !llvm::all_of(targets,
                      [&](Value it) { return reads.allowAssigning(it); }))
      return;
    Builder b = Builder::before(whole);
    for (hlfir::YieldOp yield : yields)
      for (Operation &op :
           llvm::make_early_inc_range(yield->getBlock()->without_terminator()))
        op.moveBefore(whole);
    indices = openLoops(b, Entity(yieldOf(whole.getMaskRegion()).getEntity()),
                        lowered);
    build(b, whole.getMaskRegion(), whole.getBody());
    for (hlfir::YieldOp yield : yields)
      for (mlir::Block &cleanup : yield.getCleanup())
        for (Operation &op :
             llvm::make_early_inc_range(cleanup.without_terminator()))
          op.moveBefore(whole);
    whole.erase();
  }

private:
  static hlfir::YieldOp yieldOf(mlir::Region &region) {
    return dyn_cast<hlfir::YieldOp>(region.front().back());
  }

  /// Returns whether all within `op` has a form that `build` knows.
  bool collect(Operation *op) {
    auto assignment = dyn_cast<hlfir::RegionAssignOp>(op);
    if (assignment && !assignment.getUserDefinedAssignment().empty())
      return false;
    for (mlir::Region &region : op->getRegions()) {
      if (region.empty())
        continue;
      hlfir::YieldOp yield = yieldOf(region);
      if (!yield) {
        if (assignment || !llvm::all_of(region.front(), [&](Operation &inner) {
              return isa<fir::FirEndOp>(inner) ||
                     (isa<hlfir::RegionAssignOp, hlfir::WhereOp,
                          hlfir::ElseWhereOp>(inner) &&
                      collect(&inner));
            }))
          return false;
        continue;
      }
      yields.push_back(yield);
      Entity value(yield.getEntity());
      if (!hasNumbers(value) || value.isMutableBox())
        return false;
      reads.add(value, value.isArray());
      if (assignment && &region == &assignment.getLhsRegion())
        targets.push_back(value);
      // These run ahead of all assignments.
      for (Operation &step : region.front().without_terminator())
        if (!isa<hlfir::ElementalOp>(step))
          step.walk([&](Operation *inner) { reads.addOperation(inner); });
    }
    return true;
  }

  Entity elementOf(Builder &b, mlir::Region &region) {
    return hlfir::loadElementAt(b.loc, b, Entity(yieldOf(region).getEntity()),
                                indices);
  }

  void build(Builder &b, mlir::Region &mask, mlir::Region &body) {
    mlir::OpBuilder::InsertionGuard guard(b);
    fir::IfOp branch;
    if (!mask.empty()) {
      branch =
          b.make<fir::IfOp>(b.convert(b.getI1Type(), elementOf(b, mask)), true);
      b.setInsertionPointToStart(&branch.getThenRegion().front());
    }
    for (Operation &op : body.front())
      if (auto inner = dyn_cast<hlfir::WhereOp>(op)) {
        build(b, inner.getMaskRegion(), inner.getBody());
      } else if (auto rest = dyn_cast<hlfir::ElseWhereOp>(op)) {
        b.setInsertionPointToStart(&branch.getElseRegion().front());
        build(b, rest.getMaskRegion(), rest.getBody());
      } else if (auto assignment = dyn_cast<hlfir::RegionAssignOp>(op)) {
        Entity value = elementOf(b, assignment.getRhsRegion());
        Entity target(yieldOf(assignment.getLhsRegion()).getEntity());
        b.make<hlfir::AssignOp>(value,
                                hlfir::getElementAt(b.loc, b, target, indices));
      }
  }

  hlfir::WhereOp whole;
  Reads reads;
  SmallVector<hlfir::YieldOp> yields;
  SmallVector<Value> targets, indices;
};

} // namespace

void fortran::lowerArrayStatements(Region &region, Effects &effects) {
  auto isStatement = [](Operation *op) {
    return !op->getParentOfType<hlfir::OrderedAssignmentTreeOpInterface>();
  };
  Statements lowered;
  for (hlfir::AssignOp assignment : region.extent().all<hlfir::AssignOp>())
    if (isStatement(assignment))
      lowerAssignment(assignment, effects, lowered);
  for (hlfir::WhereOp where : llvm::filter_to_vector(
           region.extent().all<hlfir::WhereOp>(), isStatement))
    Where(where, effects).lower(lowered);
  // A device would lose the parallelism of the inner loops.
  if (region.directive.name == "kernels" && !Compiler::hasDevices())
    fuseStatements(lowered, *region.directive.row);
  for (Operation *op :
       llvm::filter_to_vector(region.extent().all(), isStatement)) {
    // Fortran leaves the order of these to the compiler. Gangs need that leave
    // only for a whole statement of a `kernels` construct.
    if (isa<hlfir::SumOp, hlfir::ProductOp, hlfir::DotProductOp>(op) &&
        region.directive.name == "kernels" &&
        !op->getParentOfType<mlir::LoopLikeOpInterface>() &&
        fir::isa_trivial(op->getResult(0).getType()))
      op->setAttr("fastmath",
                  arith::FastMathFlagsAttr::get(
                      op->getContext(), cast<arith::ArithFastMathInterface>(op)
                                                .getFastMathFlagsAttr()
                                                .getValue() |
                                            arith::FastMathFlags::reassoc));
  }
}
