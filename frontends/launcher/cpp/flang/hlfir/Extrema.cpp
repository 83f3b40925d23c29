#include "Extrema.h"

#include "Compiler.h"

using namespace pragmata;
using namespace pragmata::fortran;
using hlfir::Entity;
namespace arith = mlir::arith;

namespace {

/// Flang's own loop carries a flag beside the extremum, and so is no reduction.
template <typename Combine, typename Op>
void lowerExtremum(Op op, bool isNegative) {
  auto type = dyn_cast<mlir::FloatType>(op.getType());
  if (!type || (op.getMask() && Entity(op.getMask()).mayBeOptional() &&
                !isa<hlfir::ExprType>(op.getMask().getType())))
    return;
  Builder b = Builder::before(op);
  auto constant = [&](const llvm::APFloat &value) {
    return b.createRealConstant(b.loc, type, value);
  };
  Value nan = constant(llvm::APFloat::getNaN(type.getFloatSemantics()));
  SmallVector<Value> extents(
      hlfir::genExtentsVector(b.loc, b, Entity(op.getArray())));
  auto step = [&](mlir::Location, fir::FirOpBuilder &, mlir::ValueRange indices,
                  mlir::ValueRange carried) -> SmallVector<Value> {
    auto elementOf = [&](Value array) -> Value {
      return hlfir::loadElementAt(b.loc, b, Entity(array), indices);
    };
    if (!op.getMask())
      return {b.make<Combine>(carried[0], elementOf(op.getArray()))};
    Value counts = b.convert(b.getI1Type(), elementOf(op.getMask()));
    Value element = b.when(counts, [&] {
      return SmallVector<Value>{elementOf(op.getArray())};
    })[0];
    return {b.make<Combine>(carried[0],
                            b.make<arith::SelectOp>(counts, element, nan)),
            b.make<arith::OrIOp>(carried[1], counts)};
  };
  SmallVector<Value> starts = {nan};
  if (op.getMask())
    starts.push_back(b.createBool(b.loc, false));
  SmallVector<Value> results =
      hlfir::genLoopNestWithReductions(b.loc, b, extents, starts, step, true);
  Value hasElements = op.getMask() ? results[1] : b.createBool(b.loc, true);
  for (Value extent : extents)
    hasElements = b.make<arith::AndIOp>(
        hasElements,
        b.make<arith::CmpIOp>(arith::CmpIPredicate::sgt, extent, b.index(0)));
  Value none =
      constant(llvm::APFloat::getLargest(type.getFloatSemantics(), isNegative));
  op.replaceAllUsesWith(
      b.make<arith::SelectOp>(hasElements, results[0], none).getResult());
  op.erase();
}

/// A comparison of reals for order, with the one that is to be greater first.
std::optional<std::pair<Value, Value>> orderOf(Value condition) {
  using Predicate = arith::CmpFPredicate;
  auto test = condition.getDefiningOp<arith::CmpFOp>();
  if (test &&
      llvm::is_contained({Predicate::OGT, Predicate::OGE}, test.getPredicate()))
    return std::pair(test.getLhs(), test.getRhs());
  if (test &&
      llvm::is_contained({Predicate::OLT, Predicate::OLE}, test.getPredicate()))
    return std::pair(test.getRhs(), test.getLhs());
  return std::nullopt;
}

/// `m = max(m, x, ...)` or `if (x > m) m = x`, or the same for a minimum.
struct Update {
  static std::optional<Update> of(hlfir::AssignOp assignment) {
    Update update{assignment};
    return update.followCalls(assignment.getRhs()) || update.matchBranch()
               ? std::optional(update)
               : std::nullopt;
  }

  void dropNaNs() {
    auto combine = [](Builder b, bool isMaximum, Value one,
                      Value other) -> Value {
      return isMaximum ? b.make<arith::MaxNumFOp>(one, other).getResult()
                       : b.make<arith::MinNumFOp>(one, other).getResult();
    };
    for (arith::SelectOp call : calls) {
      Value first = call.getTrueValue();
      call.replaceAllUsesWith(combine(
          Builder::before(call), orderOf(call.getCondition())->first == first,
          first, call.getFalseValue()));
      call.erase();
    }
    if (!branch)
      return;
    auto [greater, less] = *orderOf(branch.getCondition());
    assignment->moveBefore(branch);
    assignment.getRhsMutable().set(
        combine(Builder::before(assignment), less == old, greater, less));
    branch.erase();
  }

  bool isOld(Value value) {
    auto load = value.getDefiningOp<fir::LoadOp>();
    return load && load.getMemref() == assignment.getLhs() && (old = load);
  }

  bool followCalls(Value value) {
    auto call = value.getDefiningOp<arith::SelectOp>();
    auto order = call ? orderOf(call.getCondition()) : std::nullopt;
    auto leadsToOld = [&](Value next) {
      return isOld(next) || followCalls(next);
    };
    if (!order ||
        !llvm::is_contained(
            {*order, std::pair(order->second, order->first)},
            std::pair(call.getTrueValue(), call.getFalseValue())) ||
        !(leadsToOld(order->first) || leadsToOld(order->second)))
      return false;
    calls.push_back(call);
    return true;
  }

  bool matchBranch() {
    branch = dyn_cast<fir::IfOp>(assignment->getParentOp());
    auto order = branch ? orderOf(branch.getCondition()) : std::nullopt;
    auto isMatch = [&](Value one, Value other) {
      return isOld(one) && areEquivalent(other, assignment.getRhs());
    };
    return order && assignment->getParentRegion() == &branch.getThenRegion() &&
           (isMatch(order->first, order->second) ||
            isMatch(order->second, order->first)) &&
           !branch
                ->walk([&](Operation *op) {
                  return op == branch || op == assignment ||
                                 isa<fir::LoadOp>(op) ||
                                 mlir::isMemoryEffectFree(op)
                             ? mlir::WalkResult::advance()
                             : mlir::WalkResult::interrupt();
                })
                .wasInterrupted();
  }

  hlfir::AssignOp assignment;
  Value old = {};
  SmallVector<arith::SelectOp> calls = {};
  fir::IfOp branch = {};
};

void lowerUpdates(Value scalar, Operation *loop, Effects &effects) {
  SmallVector<Update> updates;
  size_t reads = 0;
  for (const Access &access : effects.accessesOf(scalar)) {
    if (!loop->isProperAncestor(access.op()))
      continue;
    auto assignment = dyn_cast<hlfir::AssignOp>(access.op());
    if (isa<fir::LoadOp>(access.op()))
      ++reads;
    else if (auto update = assignment ? Update::of(assignment) : std::nullopt)
      updates.push_back(*update);
    else if (!isa<fir::PrefetchOp>(access.op()))
      return;
  }
  if (reads == updates.size())
    llvm::for_each(updates, [](Update &update) { update.dropNaNs(); });
}

void lowerUpdatesIn(const Extent &extent, Effects &effects) {
  for (hlfir::DeclareOp variable : variablesOf(extent))
    if (Value scalar = variable.getBase();
        isPlainScalar(scalar) &&
        isa<mlir::FloatType>(fir::unwrapRefType(scalar.getType())))
      for (Operation *loop : extent.all<mlir::LoopLikeOpInterface>())
        lowerUpdates(scalar, loop, effects);
}

} // namespace

void fortran::lowerExtrema(Region &region, Effects &effects) {
  Extent extent = region.extent();
  for (Operation *op : extent.all()) {
    if (op->getParentOfType<hlfir::OrderedAssignmentTreeOpInterface>())
      continue;
    if (auto greatest = dyn_cast<hlfir::MaxvalOp>(op))
      lowerExtremum<arith::MaxNumFOp>(greatest, /*isNegative=*/true);
    else if (auto least = dyn_cast<hlfir::MinvalOp>(op))
      lowerExtremum<arith::MinNumFOp>(least, /*isNegative=*/false);
  }
  for (Region *each : region.withDescendants())
    if ((each->directive.name == "kernels" &&
         each->directive.row->text != autoFlag) ||
        each->directive.hasSimdReduction)
      lowerUpdatesIn(each->extent(), effects);
}
