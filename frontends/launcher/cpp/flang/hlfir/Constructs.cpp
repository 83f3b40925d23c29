// Turns each directive's marks into the markers that the raiser reads.

#include "../Steps.h"
#include "Arrays.h"
#include "Atomics.h"
#include "Compiler.h"
#include "Copies.h"
#include "Extrema.h"
#include "Invariants.h"
#include "Norms.h"
#include "Packing.h"
#include "Races.h"
#include "Runtime.h"
#include "Scalars.h"

#include "llvm/Support/FormatVariadic.h"

using namespace pragmata;
using namespace pragmata::fortran;
namespace json = llvm::json;

namespace {

bool isAtomic(const Region &region) {
  return region.directive.kind >= Directive::AtomicRead;
}

json::Object describe(const Region &region) {
  json::Object fields = region.directive.row->identify();
  fields["name"] = region.directive.name;
  fields["clauses"] = json::Array(region.directive.clauses);
  // Flang never frees the temporaries of a loop that has a jump.
  fields["has_scoped_allocas"] = true;
  if (region.isCompute() && !region.directive.data)
    fields["place"] = "host";
  if (!region.inOrder.empty())
    fields["in_order"] = region.inOrder;
  return fields;
}

void addMarkers(Region &region) {
  Builder b = region.ahead();
  for (hlfir::DeclareOp variable : variablesOf(region.extent())) {
    Value memory = unconverted(variable.getStorage() ? variable.getStorage()
                                                     : variable.getMemref());
    if (memory.getDefiningOp<fir::AllocaOp>())
      b.marker(MarkerKind::Pin, 0, json::Object{{"name", nameOf(variable)}},
               {memory});
  }
  for (const Variable &array : region.variables())
    if (array.listed.role == Listed::Packed)
      region.operands.push_back(
          hlfir::genVariableRawAddress(b.loc, b, hlfir::Entity(array.whole)));
  if (region.isCompute()) {
    b.marker(MarkerKind::Construct, region.id, describe(region),
             region.operands);
  } else {
    b.marker(region.isLoop() ? MarkerKind::Loop : MarkerKind::Plain, region.id);
    json::Array all = region.directive.hints;
    if (region.isLoop())
      all.insert(all.begin(), describe(region));
    Builder::before(region.iteration)
        .marker(MarkerKind::Iteration, region.id,
                json::Object{{"directives", std::move(all)},
                             {"counter", region.directive.counter}},
                region.operands);
  }
  if (region.end)
    Builder::before(region.end).marker(MarkerKind::End, region.id);
}

/// Erases `op`, and what only it uses. That may read an absent argument.
void eraseWithOperands(Operation *op) {
  llvm::SetVector<Operation *> sources;
  for (Value operand : op->getOperands())
    sources.insert(operand.getDefiningOp());
  op->erase();
  for (Operation *source : llvm::filter_to_vector(sources, [](Operation *it) {
         return it && !isa<hlfir::DeclareOp>(it) && mlir::isOpTriviallyDead(it);
       }))
    eraseWithOperands(source);
}

void eraseMarks(Region &region) {
  for (Operation *mark :
       {region.begin, region.iteration, region.body, region.end})
    if (mark)
      mark->erase();
  for (fir::PrefetchOp prefetch : region.prefetches)
    eraseWithOperands(prefetch);
}

void lowerData(mlir::func::FuncOp function, Directives &directives) {
  lowerActions(function);
  std::list<Region> regions =
      findRegions(function, directives, /*isData=*/true);
  llvm::for_each(regions, openDirective);
  llvm::for_each(regions, eraseMarks);
}

void applyTo(std::list<Region> &regions, Effects &effects, unsigned &nextId) {
  auto all = llvm::make_filter_range(regions,
                                     [](Region &it) { return !isAtomic(it); });
  auto holdsScalars = [](Region &it) { return it.isCompute() || !it.parent; };
  for (Region &region : all)
    if (holdsScalars(region))
      findLiveScalars(region, effects);
  for (Region &region : all) {
    if (region.directive.data)
      openDirective(region);
    if (region.isCompute() && region.extent().hasJumpOut())
      region.keepInOrder("a branch leads out of it");
    if (!region.parent) {
      lowerArrayStatements(region, effects);
      lowerExtrema(region, effects);
      if (Compiler::hasDevices())
        lowerNorms(region);
    }
    packArrays(region, effects);
    if (region.isCompute())
      copyVariables(region, effects);
    if (holdsScalars(region))
      shadowScalars(region, effects, nextId);
    if (!region.isCompute())
      copyVariables(region, effects);
  }
  for (Region &region : all) {
    if (region.isLoop() && region.directive.isImplied)
      examineConcurrent(region, effects);
    if (region.isPromised())
      findRaces(region, effects);
  }
  for (Region &region : all) {
    if (!region.parent) {
      hoistInvariants(region, effects);
      markDistinctArrays(region);
    }
    addMarkers(region);
  }
  for (Region &region : all)
    if (region.directive.data)
      return separateMembers(
          region.begin->getParentOfType<mlir::func::FuncOp>());
}

} // namespace

void fortran::declareCallees(mlir::ModuleOp module) {
  mlir::SymbolTable symbols(module);
  module.walk([&](fir::CallOp call) {
    StringRef name = calleeOf(call);
    if (!(name.starts_with("pragmata") || name.starts_with("acc_")) ||
        symbols.lookup(name))
      return;
    auto declaration =
        mlir::func::FuncOp::create(call.getLoc(), name, call.getFunctionType());
    declaration.setPrivate();
    symbols.insert(declaration);
  });
}

void fortran::applyDirectives(mlir::ModuleOp module, Directives &directives) {
  // Flang lowers `routine` by its symbols, with no regard for the parse tree.
  for (Operation &op : llvm::make_early_inc_range(module.getOps())) {
    for (mlir::NamedAttribute attribute :
         llvm::to_vector(op.getDiscardableAttrs()))
      if (attribute.getName().strref().starts_with("acc."))
        op.removeDiscardableAttr(attribute.getName());
    if (op.getName().getDialectNamespace() == "acc")
      op.erase();
  }

  std::list<std::list<Region>> functions;
  for (auto function : llvm::to_vector(module.getOps<mlir::func::FuncOp>())) {
    if (auto level = directives.routines.find(function.getName());
        level != directives.routines.end()) {
      mlir::Builder b(function);
      std::string text =
          llvm::formatv("{0}", json::Value(json::Array(level->second)));
      function->setAttr(
          "passthrough",
          b.getArrayAttr({b.getStrArrayAttr({routineAttribute, text})}));
    }
    if (Compiler::hasDevices())
      lowerData(function, directives);
    if (functions
            .emplace_back(findRegions(function, directives, /*isData=*/false))
            .empty())
      continue;
    resolveAssociateNames(function);
    for (Region &region : llvm::make_filter_range(functions.back(), isAtomic))
      expandAtomic(region);
  }
  Effects effects(module, directives);
  unsigned nextId = directives.all.size();
  for (std::list<Region> &regions : functions)
    applyTo(regions, effects, nextId);
  for (std::list<Region> &regions : functions)
    llvm::for_each(regions, eraseMarks);
  declareCallees(module);
}
