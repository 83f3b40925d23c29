#include "Packing.h"

#include "Copies.h"
#include "Relocation.h"

using namespace pragmata;
using namespace pragmata::fortran;
using hlfir::Entity;

namespace {

/// Marks the declaration of a packed array.
constexpr llvm::StringLiteral packedAttribute = "pragmata.packed";

bool isContiguous(Entity array) {
  auto part = array.getDefiningOp<hlfir::DesignateOp>();
  bool isHeld = part && part.getComponent() && !array.isMutableBox() &&
                Entity(part.getMemref()).isScalar();
  return isHeld || array.isSimplyContiguous() ||
         fir::isAllocatableType(array.getType());
}

void pack(Region &region, Effects &effects, Value array, bool keepsChanges) {
  Builder b = region.ahead();
  Layout layout = Layout::of(b, array);
  Value exists = b.genIsNotNullAddr(b.loc, layout.address);
  Value data = b.when(exists, [&]() -> SmallVector<Value> {
    return {hlfir::derefPointersAndAllocatables(b.loc, b,
                                                Entity(recompute(b, array)))};
  })[0];
  Type contents = hlfir::getFortranElementOrSequenceType(data.getType());
  Value spare =
      b.createTemporary(b.loc, fir::BoxType::get(fir::HeapType::get(contents)));
  auto packed = b.make<hlfir::CopyInOp>(data, spare, exists);
  Value address = b.when(exists, [&]() -> SmallVector<Value> {
    return {b.make<fir::BoxAddrOp>(packed.getCopiedIn())};
  })[0];
  Extent extent = region.extent();
  keepsChanges &= !array.getDefiningOp<hlfir::DeclareOp>() ||
                  llvm::any_of(effects.accessesOf(array, extent),
                               [](Access it) { return it.effect.writes; });
  Value copy = relocate(b, extent, array, layout, address);
  copy.getDefiningOp()->setDiscardableAttr(packedAttribute, b.getUnitAttr());
  region.packed.emplace_back(array, copy);
  extent.onExit([&](Builder &after) {
    after.make<hlfir::CopyOutOp>(spare, packed.getWasCopied(),
                                 keepsChanges ? data : Value());
  });
}

} // namespace

void fortran::packArrays(Region &region, Effects &effects) {
  for (Region *each : region.withDescendants())
    for (size_t at = 0; at < each->directive.listed.size(); ++at) {
      Variable variable = each->variables()[at];
      Entity array(variable.whole);
      hlfir::DeclareOp root = Path::of(array).root;
      bool isAtHand =
          each == &region || (root && Path::of(array).parts.empty() &&
                              !region.extent().contains(root));
      if (variable.listed.isCopied() && array.isArray() && isAtHand && root &&
          !root->hasAttr(packedAttribute) && !isContiguous(array) &&
          hasFlatCopy(*each, effects, variable))
        pack(region, effects, array,
             each != &region || variable.section ||
                 variable.listed.role == Listed::Reduction);
    }
}
