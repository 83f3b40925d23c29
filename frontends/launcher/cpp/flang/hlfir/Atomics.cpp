// The directive's own statements run on a local copy of `x`, so that they keep
// all of their conversions:
//
//   x = x + e; v = x   =>   own = atomicrmw add x, e; own = own + e; v = own
//
// An update that no instruction does is repeated until a compare-and-exchange
// succeeds.

#include "Atomics.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace pragmata;
using namespace pragmata::fortran;
namespace LLVM = mlir::LLVM;
namespace arith = mlir::arith;

namespace {

constexpr auto relaxed = LLVM::AtomicOrdering::monotonic;

/// The variable that `assignment` only reads, if it does no more.
Value sourceOf(hlfir::AssignOp assignment) {
  Value value = unconverted(assignment.getRhs());
  auto load = value.getDefiningOp<fir::LoadOp>();
  return load ? load.getMemref() : Value();
}

/// The instruction that does `update` to the `loads`, and its operand.
std::optional<std::pair<LLVM::AtomicBinOp, Value>>
instructionFor(Operation *update,
               const llvm::SetVector<Operation *> &dependent) {
  using Kind = LLVM::AtomicBinOp;
  if (!update || update->getNumOperands() != 2 ||
      !update->getResult(0).getType().isIntOrFloat() ||
      update->getResult(0).getType().getIntOrFloatBitWidth() > 64)
    return std::nullopt;
  auto kind = llvm::TypeSwitch<Operation *, std::optional<Kind>>(update)
                  .Case([](arith::AddIOp) { return Kind::add; })
                  .Case([](arith::SubIOp) { return Kind::sub; })
                  .Case([](arith::AddFOp) { return Kind::fadd; })
                  .Case([](arith::SubFOp) { return Kind::fsub; })
                  .Case([](arith::AndIOp) { return Kind::_and; })
                  .Case([](arith::OrIOp) { return Kind::_or; })
                  .Case([](arith::XOrIOp) { return Kind::_xor; })
                  .Default(std::nullopt);
  Value old = update->getOperand(0), other = update->getOperand(1);
  if (!dependent.contains(old.getDefiningOp()) && kind != Kind::sub &&
      kind != Kind::fsub)
    std::swap(old, other);
  if (!kind || !old.getDefiningOp<fir::LoadOp>() ||
      !dependent.contains(old.getDefiningOp()) ||
      dependent.contains(other.getDefiningOp()))
    return std::nullopt;
  return {{*kind, other}};
}

class Atomic {
public:
  Atomic(Region &region, Value x)
      : b(Builder::before(region.end)), type(fir::unwrapRefType(x.getType())),
        pointer(b.convert(LLVM::LLVMPointerType::get(b.getContext()), x)),
        own(b.createTemporary(b.loc, type)) {
    Type part = type;
    if (auto complex = dyn_cast<mlir::ComplexType>(type))
      part = complex.getElementType();
    auto logical = dyn_cast<fir::LogicalType>(part);
    unsigned bytes = logical
                         ? logical.getFKind()
                         : llvm::PowerOf2Ceil(part.getIntOrFloatBitWidth()) / 8;
    bits = b.getIntegerType((part == type ? 8 : 16) * bytes);
    alignment = bytes;
  }

  void read() { setOwn(load()); }

  /// `steps` compute the new value in `own`, and end with its assignment.
  void change(const llvm::SetVector<Operation *> &steps, Value old) {
    auto assignment = cast<hlfir::AssignOp>(steps.back());
    auto runSteps = [&] {
      b.store(b.load(own), old);
      for (Operation *step : steps)
        step->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
    };
    if (steps.size() == 1 && old.use_empty()) {
      runSteps();
      b.make<LLVM::StoreOp>(ownBits(), pointer, alignment, false, false, false,
                            relaxed);
    } else if (auto instruction =
                   instructionFor(assignment.getRhs().getDefiningOp(), steps)) {
      auto [kind, operand] = *instruction;
      b.store(b.make<LLVM::AtomicRMWOp>(kind, pointer, operand, relaxed, "",
                                        alignment),
              own);
      runSteps();
    } else {
      auto tryOnce = [&](mlir::OpBuilder &inside, mlir::Location,
                         mlir::ValueRange seen) {
        b.restoreInsertionPoint(inside.saveInsertionPoint());
        setOwn(seen[0]);
        runSteps();
        Value outcome = b.make<LLVM::AtomicCmpXchgOp>(
            pointer, seen[0], ownBits(), relaxed, relaxed, "", alignment);
        Value hasFailed =
            b.make<arith::XOrIOp>(b.make<LLVM::ExtractValueOp>(outcome, 1),
                                  b.createBool(b.loc, true));
        b.make<mlir::scf::ConditionOp>(
            hasFailed, Value(b.make<LLVM::ExtractValueOp>(outcome, 0)));
      };
      auto goOn = [](mlir::OpBuilder &inside, mlir::Location loc,
                     mlir::ValueRange seen) {
        mlir::scf::YieldOp::create(inside, loc, seen);
      };
      Value first = load();
      mlir::OpBuilder outside(b);
      b.setInsertionPointAfter(mlir::scf::WhileOp::create(
          outside, b.loc, bits, first, tryOnce, goOn));
    }
  }

  Builder b;
  Type type;
  Value pointer, own;

private:
  Value load() {
    return b.make<LLVM::LoadOp>(bits, pointer, alignment, false, false, false,
                                false, relaxed);
  }
  Value asBits() { return b.convert(b.getRefType(bits), own); }
  Value ownBits() { return b.load(asBits()); }
  void setOwn(Value value) { b.store(value, asBits()); }

  Type bits;
  unsigned alignment;
};

} // namespace

void fortran::expandAtomic(Region &region) {
  SmallVector<Operation *> all;
  SmallVector<hlfir::AssignOp> assignments;
  for (Operation *op = region.begin->getNextNode(); op && op != region.end;
       op = op->getNextNode())
    if (auto assignment = dyn_cast<hlfir::AssignOp>(all.emplace_back(op)))
      assignments.push_back(assignment);
  hlfir::AssignOp read, change;
  if (region.directive.kind == Directive::AtomicRead && !assignments.empty())
    read = assignments.back();
  else if (!assignments.empty())
    change = assignments.back();
  if (change && assignments.size() > 1) {
    read = assignments.front();
    if (!sourceOf(read) || !areEquivalent(sourceOf(read), targetOf(change)))
      std::swap(read, change);
  }
  Value x = change ? targetOf(change) : read ? sourceOf(read) : Value();
  if (!x || !region.end || !isPlainScalar(x)) {
    region.directive.row->detail.clear();
    return region.directive.row->decide(
        "refused", "its statement has none of the atomic forms");
  }

  Atomic atomic(region, x);
  bool readsOld = read && change && read->isBeforeInBlock(change);
  Value old = atomic.b.createTemporary(atomic.b.loc, atomic.type);
  // What is computed from `x`, for each of the two statements.
  llvm::SetVector<Operation *> changing, reading;
  auto *steps = change && !readsOld ? &changing : &reading;
  for (Operation *op : all) {
    bool isDependent = op == change;
    op->walk([&](Operation *inner) {
      if (isa<fir::LoadOp>(inner) && areEquivalent(inner->getOperand(0), x)) {
        inner->setOperand(0, steps == &reading && readsOld ? old : atomic.own);
        isDependent = true;
      }
      for (Value operand : inner->getOperands())
        isDependent |= steps->contains(operand.getDefiningOp());
    });
    if (isDependent)
      steps->insert(op);
    if (op == assignments.front() && assignments.size() > 1)
      steps = readsOld ? &changing : &reading;
  }
  if (change) {
    change.getLhsMutable().set(atomic.own);
    atomic.change(changing, old);
  } else {
    atomic.read();
  }
  for (Operation *step : reading)
    step->moveBefore(region.end);
}
