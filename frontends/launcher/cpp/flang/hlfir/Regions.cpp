#include "Regions.h"

#include "Compiler.h"

using namespace pragmata;
using namespace pragmata::fortran;

namespace {

/// `value` without the steps from a variable to the address of its data.
Value undereferenced(Value value) {
  while (isa_and_nonnull<fir::BoxAddrOp, fir::UnboxCharOp, fir::LoadOp,
                         fir::ConvertOp, fir::VolatileCastOp>(
      value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  if (value.getDefiningOp<mlir::arith::SelectOp>() && viewedBy(value))
    return undereferenced(viewedBy(value));
  auto whole = value.getDefiningOp<hlfir::DeclareOp>();
  return whole ? whole.getBase() : value;
}

} // namespace

std::optional<MarkCall> MarkCall::of(Operation *op) {
  if (!calleeOf(op).ends_with(markName))
    return std::nullopt;
  auto number = [&](unsigned at) {
    return *fir::getIntIfConstant(op->getOperand(at));
  };
  return MarkCall{static_cast<Mark>(number(0)),
                  static_cast<unsigned>(number(1))};
}

void Region::onScopeExit(llvm::function_ref<void(Builder &)> build) const {
  if (!isCompute() || !end)
    return scope().onExit(build);
  Builder b = Builder::before(end);
  build(b);
}

Region *Region::compute() {
  return isCompute() ? this : parent ? parent->compute() : nullptr;
}

const Region *Region::outermostLoop() const {
  const Region *found = nullptr;
  for (const Region *outer = parent; outer; outer = outer->parent)
    found = outer->isLoop() ? outer : found;
  return found;
}

bool Region::isPromised() {
  StringRef around =
      compute() ? StringRef(compute()->directive.name) : "parallel";
  return isLoop() && around != "serial" &&
         (directive.has("independent") ||
          (around == "parallel" && !directive.has("seq") &&
           !directive.has("auto")));
}

SmallVector<Variable> Region::variables() const {
  SmallVector<Variable> all;
  for (auto [listed, prefetch] : llvm::zip(directive.listed, prefetches)) {
    Value whole = undereferenced(prefetch->getOperand(0));
    auto section = whole.getDefiningOp<hlfir::DesignateOp>();
    if (section && section.getComponent())
      section = {};
    whole = section ? undereferenced(section.getMemref()) : whole;
    for (auto [array, copy] : packed)
      whole = areEquivalent(whole, array) ? copy : whole;
    all.push_back({listed, whole, section});
  }
  return all;
}

bool Region::lists(Value whole,
                   llvm::function_ref<bool(const Listed &)> how) const {
  return llvm::any_of(variables(), [&](const Variable &each) {
    return how(each.listed) && areEquivalent(each.whole, whole);
  });
}

SmallVector<Region *> Region::descendants() const {
  SmallVector<Region *> all = children;
  for (size_t next = 0; next < all.size(); ++next)
    all.append(all[next]->children);
  return all;
}

SmallVector<Region *> Region::withDescendants() {
  SmallVector<Region *> all = descendants();
  all.insert(all.begin(), this);
  return all;
}

void Region::keepInOrder(const llvm::Twine &why) {
  if (inOrder.empty())
    inOrder = why.str();
}

void Region::warn(const llvm::Twine &message) const {
  const Row &row = *directive.row;
  Compiler::get().diagnose(
      {Diagnostic::Warning, row.file, row.line, row.column, message.str()});
}

std::list<Region> fortran::findRegions(mlir::func::FuncOp function,
                                       Directives &directives, bool isData) {
  std::map<unsigned, Region> byId;
  SmallVector<fir::CallOp> calls;
  function.walk([&](fir::CallOp call) { calls.push_back(call); });
  for (fir::CallOp call : calls) {
    std::optional<MarkCall> mark = MarkCall::of(call);
    if (!mark ||
        isData != (directives.all[mark->id].kind == Directive::DataOnly))
      continue;
    Region &region =
        byId.try_emplace(mark->id, Region{directives.all[mark->id], mark->id})
            .first->second;
    Operation **places[] = {nullptr, &region.begin, &region.iteration,
                            &region.body, &region.end};
    if (mark->kind != Mark::Value) {
      *places[static_cast<int>(mark->kind)] = call;
      continue;
    }
    region.operands.push_back(Builder::before(call).convert(
        mlir::IntegerType::get(call.getContext(), 64), call.getOperand(2)));
    call.erase();
  }

  std::list<Region> regions;
  SmallVector<std::pair<Region *, Extent>> open;
  bool hasComponents = false;
  for (Region &found : llvm::make_second_range(byId)) {
    Region &region = regions.emplace_back(std::move(found));
    for (Operation *op = region.begin;
         region.prefetches.size() < region.directive.listed.size();
         op = op->getPrevNode())
      if (auto prefetch = dyn_cast<fir::PrefetchOp>(op))
        region.prefetches.insert(region.prefetches.begin(), prefetch);
    for (fir::PrefetchOp prefetch : region.prefetches)
      hasComponents |= llvm::any_of(
          Path::of(prefetch->getOperand(0)).parts,
          [](hlfir::DesignateOp it) { return it.getComponent().has_value(); });
    while (!open.empty() && !open.back().second.contains(region.begin))
      open.pop_back();
    if (!open.empty()) {
      region.parent = open.back().first;
      region.parent->children.push_back(&region);
    }
    open.emplace_back(&region, region.extent());
  }
  if (hasComponents)
    function.walk(splitSubscripts);
  return regions;
}
