#include "Races.h"

using namespace pragmata;
using namespace pragmata::fortran;

namespace {

/// Whether `value` is computed from something that `isSource` accepts.
bool dependsOn(Value value, llvm::function_ref<bool(Value)> isSource) {
  Operation *op = value.getDefiningOp();
  return isSource(value) ||
         (op && !isa<hlfir::DeclareOp>(op) &&
          llvm::any_of(op->getOperands(), [&](Value operand) {
            return dependsOn(operand, isSource);
          }));
}

/// Whether each gang has its own `variable`.
bool isGangsOwn(hlfir::DeclareOp variable, Region &loop) {
  hlfir::DeclareOp root = Path::of(variable.getBase()).root;
  return loop.compute() ? loop.compute()->extent().contains(root)
                        : isLocal(root);
}

} // namespace

void fortran::findRaces(Region &loop, Effects &effects) {
  Extent scope = loop.scope(), extent = loop.extent();
  Effects::Hidden hidden = effects.hiddenIn(scope.all());
  SmallVector<hlfir::DeclareOp> variables = variablesOf(scope);
  for (auto [variable, effect] : hidden.variables) {
    auto isSame = [&, storage = Storage::of(variable)](hlfir::DeclareOp own) {
      return Storage::of(own).overlaps(storage);
    };
    hlfir::Entity entity(variable.getBase());
    if (effect.writes && entity.isScalar() && entity.hasIntrinsicType() &&
        (hidden.on(variable).reads || llvm::any_of(variables, isSame)))
      loop.keepInOrder("a procedure that it calls assigns to '" +
                       nameOf(variable) + "'");
  }

  auto varies = [&](Value value) {
    auto variable = value.getDefiningOp<hlfir::DeclareOp>();
    return isa<mlir::BlockArgument>(value) ||
           (variable && isPlainScalar(value) &&
            llvm::any_of(effects.accessesOf(value, extent),
                         [](Access it) { return it.effect.writes; }));
  };
  for (hlfir::DeclareOp variable : variables) {
    if (isPlainScalar(variable.getBase()) || extent.contains(variable) ||
        isGangsOwn(variable, loop))
      continue;
    SmallVector<Access> accesses =
        effects.accessesOf(variable.getBase(), scope);
    for (const Access &write : accesses) {
      Value target = write.use->get();
      Path path = Path::of(target);
      bool isText = isa<fir::CharacterType>(hlfir::getFortranElementType(
                        variable.getBase().getType())) &&
                    hlfir::Entity(variable.getBase()).isScalar() &&
                    calleeOf(write.op()).starts_with("_Fortran") &&
                    calleeOf(write.op()).contains("Internal") &&
                    calleeOf(write.op()).contains("Output");
      bool isWhole = isa<hlfir::AssignOp>(write.op()) && write.effect.writes &&
                     !isPlainScalar(target);
      auto isRead = [&](const Access &other) {
        return &other != &write && other.effect.reads &&
               path.mayOverlap(Path::of(other.use->get()));
      };
      if ((isWhole || isText) && !dependsOn(target, varies) &&
          llvm::any_of(accesses, isRead))
        loop.keepInOrder("its iterations all read and write one part of '" +
                         nameOf(variable) + "'");
    }
  }
}

void fortran::findCarriedCopy(Region &compute, const Variable &variable,
                              Effects &effects) {
  if (!compute.isCompute() || variable.listed.role != Listed::FirstPrivate ||
      isPlainScalar(variable.whole))
    return;
  llvm::DenseMap<Operation *, Effect> byOp;
  for (const Access &access :
       effects.accessesOf(variable.whole, compute.scope()))
    if (access.effect)
      byOp[access.op()] |= access.effect;
  auto all = llvm::filter_to_vector(
      compute.scope().all(), [&](auto *op) { return byOp.contains(op); });
  auto isAssignment = [&](Operation *op) {
    return byOp[op].writes && isa<hlfir::AssignOp>(op);
  };
  if (llvm::none_of(all, isAssignment) || byOp[all.front()].writes)
    return;
  for (Region *loop : compute.children)
    if (Extent scope = loop->extent();
        loop->isPromised() &&
        llvm::all_of(all, [&](Operation *op) { return scope.contains(op); }))
      loop->keepInOrder("'" + variable.listed.name +
                        "' passes a value from one iteration to the next");
}

void fortran::examineConcurrent(Region &loop, Effects &effects) {
  if (loop.compute()->directive.name != "parallel")
    return;
  Extent scope = loop.scope(), extent = loop.extent();
  auto isIndex = [&](Value value) {
    auto variable = value.getDefiningOp<hlfir::DeclareOp>();
    auto memory = variable ? variable.getMemref().getDefiningOp<fir::AllocaOp>()
                           : nullptr;
    return memory && memory.getBindcName() && !memory.getUniqName() &&
           !scope.contains(variable);
  };
  bool isIndexed = true;
  for (hlfir::DeclareOp variable : variablesOf(scope)) {
    if (extent.contains(variable) || isPlainScalar(variable.getBase()))
      continue;
    for (const Access &access : effects.accessesOf(variable.getBase(), scope)) {
      if (access.effect.writes && isGangsOwn(variable, loop))
        loop.compute()->keepInOrder(
            "its DO CONCURRENT writes a variable that each gang has a copy of");
      isIndexed &=
          !access.effect.writes || dependsOn(access.use->get(), isIndex);
    }
  }
  // Iterations may all use one array for their own intermediate results.
  if (!isIndexed)
    loop.directive.clauses.push_back(llvm::json::Object{
        {"name", "auto"}, {"arguments", llvm::json::Array()}});
}
