#include "Invariants.h"

#include "Descriptors.h"
#include "Runtime.h"

using namespace pragmata;
using namespace pragmata::fortran;
using Flags = fir::FortranVariableFlagsEnum;

namespace {

/// The variable of which `address` is all or a component, if it is certain to
/// exist.
hlfir::DeclareOp certainRootOf(Value address) {
  if (auto part = address.getDefiningOp<hlfir::DesignateOp>())
    return part.getComponent() && part->getNumOperands() == 1
               ? certainRootOf(part.getMemref())
               : nullptr;
  auto root = address.getDefiningOp<hlfir::DeclareOp>();
  return root &&
                 !has(root, Flags::optional | Flags::fortran_volatile |
                                Flags::asynchronous) &&
                 !isSecondName(root) && !root.getStorage()
             ? root
             : nullptr;
}

/// Whether `address` is reached through a descriptor, and so is no part of the
/// variable that holds that.
bool isBehindDescriptor(Value address) {
  for (; address; address = viewedBy(address))
    if (address.getDefiningOp<fir::LoadOp>())
      return true;
  return false;
}

Value copyAhead(Builder &b, Value address) {
  auto part = address.getDefiningOp<hlfir::DesignateOp>();
  if (!part)
    return address;
  mlir::IRMapping mapping;
  mapping.map(part.getMemref(), copyAhead(b, part.getMemref()));
  return b.clone(*part, mapping)->getResult(0);
}

void hoistCertain(const Extent &extent, Builder b, Effects &effects,
                  bool isMirrored) {
  Effects::Hidden hidden = effects.hiddenIn(extent.all());
  // A pointer to a record, or a callee, may change a component of any target.
  bool mayWriteTargets =
      hidden.hasUnknown || !hidden.variables.empty() ||
      llvm::any_of(variablesOf(extent), [](hlfir::DeclareOp variable) {
        return isa<fir::RecordType>(hlfir::getFortranElementType(
                   variable.getBase().getType())) &&
               has(variable, Flags::pointer);
      });
  auto isInvariant = [&](Value address) {
    hlfir::DeclareOp root = certainRootOf(address);
    Path path = Path::of(address);
    if (!root || extent.contains(root) || hidden.on(root).writes ||
        (hidden.hasUnknown && effects.isExposed(root)) ||
        (!path.parts.empty() && has(root, Flags::target) &&
         (mayWriteTargets || isPlainScalar(address))))
      return false;
    path.isPointee = path.isTarget = false;
    return llvm::none_of(
        effects.accessesOf(root.getBase(), extent), [&](Access access) {
          Value written = access.use->get();
          return access.effect.writes && !isBehindDescriptor(written) &&
                 path.mayOverlap(Path::of(written));
        });
  };

  // Each address, with its value or else null.
  SmallVector<std::pair<Value, Value>> known;
  for (fir::LoadOp load : extent.all<fir::LoadOp>()) {
    Value address = load.getMemref();
    if (!isa<fir::BaseBoxType>(load.getType()) &&
        !(isPlainScalar(address) &&
          address.getDefiningOp<hlfir::DesignateOp>()))
      continue;
    if (!certainRootOf(address))
      continue;
    auto *entry = llvm::find_if(
        known, [&](auto &it) { return areEquivalent(it.first, address); });
    auto read = [&](Value own) {
      return isMirrored && isPlainScalar(own) ? readMirror(b, own)
                                              : b.load(own);
    };
    if (entry == known.end())
      entry = &known.emplace_back(address, isInvariant(address)
                                               ? read(copyAhead(b, address))
                                               : Value());
    if (entry->second) {
      load.replaceAllUsesWith(entry->second);
      load.erase();
    }
  }
}

} // namespace

void fortran::hoistInvariants(Region &region, Effects &effects) {
  auto hoist = [&](const Extent &extent, const Builder &b, bool isMirrored) {
    hoistCertain(extent, b, effects, isMirrored);
    hoistNestedDescriptors(extent, b, effects);
  };
  Extent extent = region.extent();
  hoist(extent, region.ahead(), region.isMirrored());
  // Its other statements may change what one nest does not.
  if (region.directive.name == "kernels")
    for (fir::DoLoopOp loop : extent.all<fir::DoLoopOp>())
      if (!extent.contains(loop->getParentOp())) {
        Builder b = Builder::before(loop);
        Operation *start = b.make<fir::UndefOp>(b.getIndexType());
        hoist(Extent(start, loop->getNextNode()), Builder::before(start),
              false);
      }
}

void fortran::markDistinctArrays(Region &region) {
  Extent extent = region.extent();
  SmallVector<Value> arrays, addresses;
  Builder b = Builder::after(region.begin);
  for (Operation *op : extent.all())
    for (Value operand : op->getOperands()) {
      if (!isa<hlfir::DesignateOp, hlfir::AssignOp>(op) ||
          extent.defines(operand) ||
          !hlfir::isFortranVariableType(operand.getType()))
        continue;
      hlfir::Entity array(operand);
      Path path = Path::of(operand);
      auto isWhole = [](hlfir::DesignateOp part) {
        return part.getIndices().empty();
      };
      auto whole = operand.getDefiningOp<hlfir::DeclareOp>();
      bool isAllocated = fir::isAllocatableType(operand.getType());
      if (array.getRank() < 1 || array.isMutableBox() || !path.root ||
          path.isPointee || (path.isTarget && !isAllocated) ||
          has(path.root, Flags::optional) || path.root.getStorage() ||
          (whole && isSecondName(whole)) || (!whole && !isAllocated) ||
          !llvm::all_of(path.parts, isWhole) ||
          llvm::any_of(arrays, [&](Value other) {
            return Path::of(other).mayOverlap(path);
          }))
        continue;
      arrays.push_back(operand);
      addresses.push_back(hlfir::genVariableRawAddress(b.loc, b, array));
    }
  if (!addresses.empty())
    b.marker(MarkerKind::Distinct, region.id, {}, addresses);
}
