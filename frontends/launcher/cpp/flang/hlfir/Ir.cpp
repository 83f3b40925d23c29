#include "Ir.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/ADT/DepthFirstIterator.h"

using namespace pragmata;
using namespace pragmata::fortran;

Builder Builder::before(Operation *op) { return {mlir::OpBuilder(op), op}; }

Builder Builder::after(Operation *op) {
  Builder b = before(op);
  b.setInsertionPointAfter(op);
  return b;
}

void Builder::store(Value value, Value address) {
  make<fir::StoreOp>(convert(fir::unwrapRefType(address.getType()), value),
                     address);
}

SmallVector<Value>
Builder::when(Value condition, llvm::function_ref<SmallVector<Value>()> body) {
  if (!condition)
    return body();
  auto draft = make<fir::IfOp>(condition, /*withElseRegion=*/false);
  setInsertionPointToStart(&draft.getThenRegion().front());
  SmallVector<Value> values = body();
  setInsertionPointAfter(draft);
  if (values.empty())
    return {};
  auto branch =
      make<fir::IfOp>(mlir::ValueRange(values).getTypes(), condition, true);
  branch.getThenRegion().takeBody(draft.getThenRegion());
  branch.getThenRegion().front().getTerminator()->setOperands(values);
  draft.erase();
  setInsertionPointToStart(&branch.getElseRegion().front());
  for (Value &value : values)
    value = fir::isa_trivial(value.getType())
                ? fir::factory::createZeroValue(*this, loc, value.getType())
                : make<fir::AbsentOp>(value.getType());
  make<fir::ResultOp>(values);
  setInsertionPointAfter(branch);
  return branch.getResults();
}

fir::CallOp Builder::marker(MarkerKind kind, unsigned id,
                            llvm::json::Object fields,
                            mlir::ValueRange operands,
                            mlir::TypeRange results) {
  SmallVector<Value> values;
  for (Value operand : operands)
    values.push_back(fir::isa_ref_type(operand.getType())
                         ? convert(getRefType(getI8Type()), operand)
                     : operand.getType().isIndex()
                         ? convert(getI64Type(), operand)
                         : operand);
  std::string name = markerName(kind, id, std::move(fields));
  auto type = getFunctionType(mlir::ValueRange(values).getTypes(), results);
  // `declareCallees` declares them all at once.
  return make<fir::CallOp>(mlir::SymbolRefAttr::get(getContext(), name),
                           type.getResults(), values);
}

Extent::Extent(Operation *begin, Operation *end) : begin(begin), end(end) {
  auto addFrom = [&](Operation *op) {
    for (; op && op != end; op = op->getNextNode())
      statements.insert(op);
    return op;
  };
  mlir::Block *start = begin->getBlock();
  if (addFrom(begin->getNextNode()))
    return;
  llvm::df_iterator_default_set<mlir::Block *> seen;
  seen.insert(start);
  SmallVector<mlir::Block *> roots = {&start->getParent()->front()};
  if (end)
    llvm::append_range(roots, end->getBlock()->getSuccessors());
  for (mlir::Block *root : roots)
    for (mlir::Block *outside : llvm::depth_first_ext(root, seen))
      (void)outside;
  seen.erase(start);
  for (mlir::Block *block :
       llvm::drop_begin(llvm::depth_first_ext(start, seen))) {
    blocks.insert(block);
    addFrom(&block->front());
  }
}

bool Extent::contains(Operation *op) const {
  return op && statements.contains(
                   begin->getParentRegion()->findAncestorOpInRegion(*op));
}

bool Extent::defines(Value value) const {
  Operation *source = value.getDefiningOp();
  return contains(source ? source : value.getParentBlock()->getParentOp());
}

bool Extent::isOutside(mlir::Block *block) const {
  return !blocks.contains(block) && !(end && block == end->getBlock());
}

bool Extent::hasJumpOut() const {
  return llvm::any_of(statements, [&](Operation *op) {
    return isa<mlir::func::ReturnOp>(op) ||
           llvm::any_of(op->getSuccessors(),
                        [&](mlir::Block *next) { return isOutside(next); });
  });
}

void Extent::onExit(llvm::function_ref<void(Builder &)> build) const {
  auto buildAt = [&](Builder b) { build(b); };
  if (end)
    buildAt(Builder::after(end));
  else if (mlir::Block *block = begin->getBlock();
           !block->mightHaveTerminator())
    buildAt(Builder::after(&block->back()));
  for (Operation *op : statements) {
    if (isa<fir::ResultOp, mlir::func::ReturnOp>(op))
      buildAt(Builder::before(op));
    for (mlir::BlockOperand &edge : op->getBlockOperands()) {
      mlir::Block *target = edge.get();
      if (!isOutside(target))
        continue;
      Builder b = Builder::before(op);
      edge.set(b.createBlock(target));
      buildAt(Builder::before(b.make<mlir::cf::BranchOp>(target)));
    }
  }
}

bool fortran::areEquivalent(Value one, Value other) {
  Operation *first = one.getDefiningOp(), *second = other.getDefiningOp();
  if (one == other ||
      (first == second && isa_and_nonnull<hlfir::DeclareOp>(first)))
    return true;
  return first && second && first->getName() == second->getName() &&
         !isa<hlfir::DeclareOp, fir::AllocaOp, fir::AllocMemOp>(first) &&
         !first->getNumRegions() && one.getType() == other.getType() &&
         cast<mlir::OpResult>(one).getResultNumber() ==
             cast<mlir::OpResult>(other).getResultNumber() &&
         first->getAttrDictionary() == second->getAttrDictionary() &&
         llvm::equal(first->getOperands(), second->getOperands(),
                     areEquivalent);
}

Value fortran::recompute(Builder &b, Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() || isa<hlfir::DeclareOp, fir::AllocaOp>(op) ||
      !(isa<fir::LoadOp>(op) || mlir::isMemoryEffectFree(op)))
    return value;
  mlir::IRMapping mapping;
  for (Value operand : op->getOperands())
    mapping.map(operand, recompute(b, operand));
  return b.clone(*op, mapping)
      ->getResult(cast<mlir::OpResult>(value).getResultNumber());
}

Value fortran::targetOf(hlfir::AssignOp assignment) {
  Builder b = Builder::before(assignment);
  Value target = hlfir::derefPointersAndAllocatables(
      b.loc, b, hlfir::Entity(assignment.getLhs()));
  assignment.getLhsMutable().set(target);
  assignment.setRealloc(false);
  return target;
}

Value fortran::unconverted(Value value) {
  while (isa_and_nonnull<fir::ConvertOp, fir::VolatileCastOp>(
      value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

StringRef fortran::calleeOf(Operation *op) {
  auto call = dyn_cast<fir::CallOp>(op);
  return call && call.getCallee()
             ? call.getCallee()->getRootReference().getValue()
             : "";
}

unsigned fortran::lineOf(Operation *op) {
  auto place = op->getLoc()->findInstanceOf<mlir::FileLineColLoc>();
  return place ? place.getLine() : 0;
}
