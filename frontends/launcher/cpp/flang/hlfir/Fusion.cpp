#include "Fusion.h"

#include "Variables.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace pragmata;
using namespace pragmata::fortran;
namespace arith = mlir::arith;

namespace {

/// More would be more streams than a processor prefetches.
constexpr unsigned maxFusedStatements = 4;
/// The most columns by which one statement may be ahead of another.
constexpr int64_t maxShift = 16;
/// A shorter loop is collapsed with the one within it, which fusion prevents.
constexpr int64_t minColumns = 64;

std::optional<int64_t> constantOf(Value value) {
  return mlir::getConstantIntValue(unconverted(value));
}

/// Computes the elements of expressions where `loop` needs them.
void inlineElementals(fir::DoLoopOp loop) {
  SmallVector<hlfir::ApplyOp> pending;
  auto collect = [&] {
    loop.walk([&](hlfir::ApplyOp apply) {
      if (apply.getExpr().getDefiningOp<hlfir::ElementalOp>())
        pending.push_back(apply);
    });
    return !pending.empty();
  };
  while (collect())
    for (hlfir::ApplyOp apply : std::exchange(pending, {})) {
      auto elemental = apply.getExpr().getDefiningOp<hlfir::ElementalOp>();
      Builder b = Builder::before(apply);
      hlfir::YieldElementOp end =
          hlfir::inlineElementalOp(b.loc, b, elemental, apply.getIndices());
      apply.replaceAllUsesWith(
          b.convert(apply.getType(), end.getElementValue()));
      end.erase();
      apply.erase();
      if (llvm::all_of(elemental->getUsers(),
                       llvm::IsaPred<hlfir::DestroyOp>)) {
        for (Operation *user : llvm::to_vector(elemental->getUsers()))
          user->erase();
        elemental.erase();
      }
    }
}

bool hasOnlySubscripts(hlfir::DesignateOp part) {
  return part && !part.getComponent() && !part.getComplexPart() &&
         part.getSubstring().empty() && !part.getIndices().empty();
}

/// Makes an element of a section an element of the section's array.
void bypassSection(hlfir::DesignateOp element) {
  auto section = element.getMemref().getDefiningOp<hlfir::DesignateOp>();
  if (!hasOnlySubscripts(element) || !hasOnlySubscripts(section) ||
      !hlfir::Entity(element.getResult()).isScalar())
    return;
  Builder b = Builder::before(element);
  auto next = [&](auto &from) { return b.convert(b.getIndexType(), *from++); };
  auto outer = section.getIndices().begin(),
       inner = element.getIndices().begin();
  SmallVector<Value> subscripts;
  for (bool isTriplet : section.getIsTriplet()) {
    subscripts.push_back(next(outer));
    if (!isTriplet)
      continue;
    Value steps = b.make<arith::SubIOp>(next(inner), b.index(1));
    Value step = next(++outer);
    if (constantOf(step) != 1)
      steps = b.make<arith::MulIOp>(steps, step);
    subscripts.back() = b.make<arith::AddIOp>(subscripts.back(), steps);
  }
  element.replaceAllUsesWith(b.make<hlfir::DesignateOp>(element.getType(),
                                                        section.getMemref(),
                                                        subscripts)
                                 .getResult());
  element.erase();
}

/// A subscript, as a sum.
struct Sum {
  Sum(Value subscript, Value counter) { add(subscript, counter); }

  void add(Value value, Value counter) {
    auto difference = value.getDefiningOp<arith::SubIOp>();
    if (std::optional<int64_t> known = constantOf(value);
        known && llvm::isInt<32>(*known)) {
      constant += *known;
    } else if (value == counter) {
      ++counters;
    } else if (auto sum = value.getDefiningOp<arith::AddIOp>()) {
      add(sum.getLhs(), counter);
      add(sum.getRhs(), counter);
    } else if (difference && constantOf(difference.getRhs()) == 1) {
      add(difference.getLhs(), counter);
      --constant;
    } else {
      others.push_back(value);
    }
  }

  int64_t constant = 0;
  unsigned counters = 0;
  SmallVector<Value> others;
};

struct Touch {
  Value address;
  bool writes;
};

/// Adds what `op` does to memory, unless that is more than loading, and
/// assigning numbers to elements.
bool addTouches(Operation *op, SmallVector<Touch> &all) {
  auto add = [&](Value address, bool writes) {
    all.push_back({address, writes});
    return !fir::isa_volatile_type(address.getType());
  };
  if (auto load = dyn_cast<fir::LoadOp>(op))
    return add(load.getMemref(), false);
  if (auto assignment = dyn_cast<hlfir::AssignOp>(op))
    return isPlainScalar(assignment.getLhs()) &&
           assignment.getLhs().getDefiningOp<hlfir::DesignateOp>() &&
           fir::isa_trivial(assignment.getRhs().getType()) &&
           add(assignment.getLhs(), true);
  if (!isa<fir::DoLoopOp, fir::IfOp>(op))
    return !op->getNumRegions() && mlir::isMemoryEffectFree(op) &&
           llvm::none_of(op->getOperandTypes(), llvm::IsaPred<hlfir::ExprType>);
  return llvm::all_of(op->getRegions(), [&](mlir::Region &region) {
    return llvm::all_of(region.getOps(), [&](Operation &inner) {
      return addTouches(&inner, all);
    });
  });
}

/// Whether one may change what the other accesses. No number is a descriptor.
bool conflict(Touch one, Touch other) {
  return (one.writes || other.writes) &&
         !fir::isBoxAddress(one.address.getType()) &&
         !fir::isBoxAddress(other.address.getType()) &&
         Path::of(one.address).mayOverlap(Path::of(other.address));
}

/// By how much the counter of `second` is ahead of that of `first` when the two
/// addresses are in the same column of one array.
std::optional<int64_t> shiftBetween(Value one, fir::DoLoopOp first, Value other,
                                    fir::DoLoopOp second) {
  auto left = one.getDefiningOp<hlfir::DesignateOp>(),
       right = other.getDefiningOp<hlfir::DesignateOp>();
  if (!hasOnlySubscripts(left) || !hasOnlySubscripts(right) ||
      !areEquivalent(left.getMemref(), right.getMemref()))
    return std::nullopt;
  for (auto [x, y] : llvm::zip(left.getIndices(), right.getIndices())) {
    Sum earlier(x, first.getInductionVar()), later(y, second.getInductionVar());
    if (earlier.counters == 1 && later.counters == 1 &&
        llvm::equal(earlier.others, later.others, areEquivalent))
      return earlier.constant - later.constant;
  }
  return std::nullopt;
}

/// The shift with which the two can be fused, if they share an array.
std::optional<int64_t> findShift(fir::DoLoopOp first, fir::DoLoopOp second) {
  SmallVector<Touch> earlier, between, later;
  for (Operation *op = first->getNextNode(); op != second;
       op = op->getNextNode())
    if (op->getNumRegions() || isa<hlfir::AssignOp>(op) ||
        !addTouches(op, between))
      return std::nullopt;
  if (!addTouches(first, earlier) || !addTouches(second, later))
    return std::nullopt;
  std::optional<int64_t> needed;
  bool sharesArray = false;
  for (Touch one : earlier) {
    if (llvm::any_of(between, [&](Touch it) { return conflict(one, it); }))
      return std::nullopt;
    for (Touch other : later) {
      auto shift = shiftBetween(one.address, first, other.address, second);
      sharesArray |= shift.has_value();
      if (!conflict(one, other))
        continue;
      if (!shift || std::abs(*shift) > maxShift ||
          *shift != needed.value_or(*shift))
        return std::nullopt;
      needed = shift;
    }
  }
  return sharesArray ? std::optional(needed.value_or(0)) : std::nullopt;
}

/// Returns the loop that takes the place of both.
fir::DoLoopOp fuse(fir::DoLoopOp first, fir::DoLoopOp second, int64_t shift) {
  while (first->getNextNode() != second)
    first->getNextNode()->moveBefore(first);
  Builder b = Builder::before(first);
  auto plus = [&](Value value, int64_t amount) {
    return b.createOrFold<arith::AddIOp>(b.loc, value, b.index(amount));
  };
  Value from = b.createOrFold<arith::MinSIOp>(
      b.loc, first.getLowerBound(), plus(second.getLowerBound(), -shift));
  Value to = b.make<arith::MaxSIOp>(first.getUpperBound(),
                                    plus(second.getUpperBound(), -shift));
  auto fused = b.make<fir::DoLoopOp>(from, to, b.index(1), /*unordered=*/true);
  b.setInsertionPointToStart(fused.getBody());
  for (auto [loop, lead] : {std::pair(first, int64_t{0}), {second, shift}}) {
    Value counter = plus(fused.getInductionVar(), lead);
    auto isOrdered = [&](Value low, Value high) {
      return b.make<arith::CmpIOp>(arith::CmpIPredicate::sle, low, high);
    };
    auto guard = b.make<fir::IfOp>(
        b.make<arith::AndIOp>(isOrdered(loop.getLowerBound(), counter),
                              isOrdered(counter, loop.getUpperBound())),
        /*withElseRegion=*/false);
    loop.getInductionVar().replaceAllUsesWith(counter);
    for (Operation &op :
         llvm::make_early_inc_range(loop.getBody()->without_terminator()))
      op.moveBefore(guard.getThenRegion().front().getTerminator());
    loop.erase();
  }
  return fused;
}

/// Moves what computes `value` within `branch` ahead of that.
void hoist(Value value, fir::IfOp branch) {
  if (Operation *op = value.getDefiningOp(); op && branch->isAncestor(op)) {
    for (Value operand : op->getOperands())
      hoist(operand, branch);
    op->moveBefore(branch);
  }
}

/// Lets a WHERE store the old value where its mask is false, if `fused` writes
/// that array anyway. Masked stores are slow on some processors, and the
/// construct may write all of the array, as it would on a device.
void unmaskStores(fir::DoLoopOp fused) {
  auto arrayOf = [](hlfir::AssignOp it) {
    return it.getLhs().getDefiningOp<hlfir::DesignateOp>().getMemref();
  };
  SmallVector<hlfir::AssignOp> plain, masked;
  fused.walk([&](hlfir::AssignOp it) {
    (isa<fir::IfOp>(it->getParentOp()) ? masked : plain).push_back(it);
  });
  for (hlfir::AssignOp assignment : masked) {
    auto branch = cast<fir::IfOp>(assignment->getParentOp());
    auto isHere = [&](Operation *op) { return branch->isAncestor(op); };
    auto isAlike = [&](hlfir::AssignOp other) {
      return areEquivalent(arrayOf(other), arrayOf(assignment));
    };
    if (llvm::count_if(masked, isHere) != 1 || llvm::none_of(plain, isAlike) ||
        assignment->getParentRegion() != &branch.getThenRegion())
      continue;
    Value element = assignment.getLhs();
    hoist(element, branch);
    Builder b = Builder::before(branch);
    Value old = b.load(element);
    auto choice = b.make<fir::IfOp>(old.getType(), branch.getCondition(), true);
    assignment->moveAfter(choice);
    choice.getThenRegion().takeBody(branch.getThenRegion());
    Operation *end = choice.getThenRegion().front().getTerminator();
    end->setOperands(
        Builder::before(end).convert(old.getType(), assignment.getRhs()));
    b.setInsertionPointToStart(&choice.getElseRegion().front());
    b.make<fir::ResultOp>(old);
    assignment.getRhsMutable().set(choice.getResult(0));
    branch.erase();
  }
}

bool hasManyColumns(fir::DoLoopOp statement) {
  return !statement.getOps<fir::DoLoopOp>().empty() &&
         constantOf(statement.getUpperBound()).value_or(minColumns) >=
             minColumns;
}

} // namespace

void fortran::fuseStatements(llvm::ArrayRef<fir::DoLoopOp> statements,
                             Row &row) {
  llvm::MapVector<mlir::Block *, SmallVector<fir::DoLoopOp>> byBlock;
  for (fir::DoLoopOp loop : llvm::make_filter_range(statements, hasManyColumns))
    byBlock[loop->getBlock()].push_back(loop);
  for (auto &[block, loops] : byBlock) {
    if (loops.size() < 2)
      continue;
    llvm::sort(loops, [](Operation *one, Operation *other) {
      return one->isBeforeInBlock(other);
    });
    for (fir::DoLoopOp loop : loops) {
      inlineElementals(loop);
      loop.walk(bypassSection);
    }
    fir::DoLoopOp group = loops.front();
    unsigned count = 1;
    for (fir::DoLoopOp next : llvm::drop_begin(loops)) {
      std::optional<int64_t> shift = findShift(group, next);
      if (shift && count++ < maxFusedStatements) {
        row.decide(
            "applied",
            llvm::formatv(
                "the statement at line {0} is fused into the loop at line {1}",
                lineOf(next), lineOf(group)));
        group = fuse(group, next, *shift);
        unmaskStores(group);
      } else {
        group = next;
        count = 1;
      }
    }
  }
}
