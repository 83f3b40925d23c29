#include "Copies.h"

#include "Races.h"
#include "Relocation.h"
#include "Shadows.h"

#include "flang/Optimizer/Builder/Character.h"
#include "flang/Optimizer/Builder/MutableBox.h"
#include "flang/Optimizer/Builder/Runtime/Derived.h"
#include "flang/Optimizer/Support/DataLayout.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace pragmata;
using namespace pragmata::fortran;
using hlfir::Entity;
using Flags = fir::FortranVariableFlagsEnum;
namespace arith = mlir::arith;
namespace json = llvm::json;

namespace {

/// A larger private object is not copied by a declaration, in each iteration.
constexpr uint64_t maxDeclaredBytes = 256;

class Copier {
public:
  Copier(Region &region, Effects &effects, const Variable &variable)
      : region(region), effects(effects), listed(variable.listed),
        whole(variable.whole), section(variable.section), entity(whole),
        element(entity.getFortranElementType()) {}

  /// Whether a `Copy` marker can make its copy.
  bool isFlat() const {
    if (isUsedOtherwise() || entity.isPolymorphic() || entity.isAssumedRank() ||
        fir::hasDynamicSize(element) ||
        fir::isRecordWithAllocatableMember(element))
      return false;
    if (listed.role == Listed::Reduction)
      return true;
    // Each iteration of a DO CONCURRENT starts from the original.
    if (listed.role == Listed::FirstPrivate && region.isLoop())
      return false;
    return !entity.isMutableBox() ||
           ((section || !isPointer()) && !changesDescriptor());
  }

  void copy() {
    bool isReduced = listed.role == Listed::Reduction;
    if (isUsedOtherwise())
      return giveUp();
    // The program may mean a copy of the pointer, or of its target.
    if (listed.role == Listed::Private && !section && isPointer() &&
        !changesDescriptor() && isWrittenThrough())
      region.keepInOrder("the private pointer '" + listed.name +
                         "' keeps its shared target");
    if (isPlainScalar(whole) && !isReduced)
      return copyScalar();
    if (isPlainScalar(whole) && isOwn())
      return reduceInCell();
    if (isPlainScalar(whole) && mayBeAbsent())
      return region.isCompute() || !region.compute() ? reduceInCell()
                                                     : giveUp();
    if (!section && isPointer() && !isReduced)
      return copyBytes();
    if (!isReduced && isSmall() && (entity.isScalar() || !isFlat()))
      return copyBytes();
    if (isReducedTarget())
      assumeAllocated();
    if (isFlat())
      return mark(whole);
    isReduced || section ? giveUp() : copyByAssignment();
  }

private:
  /// Whether it is a few bytes, which are all that a copy needs.
  bool isSmall() const {
    Type contents = fir::dyn_cast_ptrEleTy(whole.getType());
    return contents && !section && !entity.isMutableBox() &&
           !fir::hasDynamicSize(contents) &&
           !fir::isRecordWithAllocatableMember(element) &&
           sizeOf(contents).first <= maxDeclaredBytes;
  }

  bool isPointer() const { return fir::isPointerType(whole.getType()); }

  /// Whether the scope may allocate it, free it or point it elsewhere.
  bool changesDescriptor() const {
    Extent scope = region.scope();
    return llvm::any_of(scope.all(), [&](Operation *op) {
      return !isa<fir::LoadOp, fir::PrefetchOp, fir::IsPresentOp>(op) &&
             llvm::any_of(op->getOperands(),
                          [&](Value it) { return areEquivalent(it, whole); });
    });
  }

  bool isReducedTarget() const {
    return listed.role == Listed::Reduction && entity.isScalar() &&
           entity.isMutableBox() && fir::isa_trivial(element);
  }

  /// OpenACC requires that of a reduction, so no assignment allocates it.
  void assumeAllocated() {
    for (Operation *op : region.scope().all())
      if (auto assignment = dyn_cast<hlfir::AssignOp>(op);
          assignment && assignment.isAllocatableAssignment() &&
          areEquivalent(assignment.getLhs(), whole))
        targetOf(assignment);
  }

  bool isWrittenThrough() const {
    return llvm::any_of(effects.accessesOf(whole, region.scope()),
                        [](Access it) { return it.effect.writes; });
  }

  /// Whether it is a component that the scope reaches by another designator
  /// too.
  bool isUsedOtherwise() const {
    Path path = Path::of(whole);
    if (path.parts.empty() || !path.root)
      return false;
    return Entity(path.parts.back().getMemref()).isArray() ||
           isReachedThrough(path.root.getBase(), path);
  }

  /// Whether the scope gets at it through `holder` without naming it.
  bool isReachedThrough(Value holder, const Path &path) const {
    Path own = Path::of(holder);
    own.isPointee = own.isTarget = false;
    if (areEquivalent(holder, whole) || !own.mayOverlap(path))
      return false;
    llvm::DenseSet<OpOperand *> throughViews;
    for (Operation *user : holder.getDefiningOp()->getUsers())
      for (Value view : user->getResults())
        if (Value viewed = viewedBy(view);
            viewed && areEquivalent(viewed, holder)) {
          if (isReachedThrough(view, path))
            return true;
          for (Access access : effects.accessesOf(view))
            throughViews.insert(access.use);
        }
    return llvm::any_of(
        effects.accessesOf(holder, region.scope()),
        [&](Access access) { return !throughViews.contains(access.use); });
  }

  bool mayBeAbsent() const {
    auto variable = whole.getDefiningOp<hlfir::DeclareOp>();
    return entity.mayBeOptional() &&
           !(variable && variable.getMemref().getDefiningOp<fir::AllocaOp>());
  }

  /// Whether no two gangs share it.
  bool isOwn() const {
    auto variable = whole.getDefiningOp<hlfir::DeclareOp>();
    if (!variable || !variable.getMemref().getDefiningOp<fir::AllocaOp>())
      return false;
    return !region.compute() || region.compute()->extent().contains(variable) ||
           (!region.isCompute() && variable->hasAttr(shadowAttribute));
  }

  std::pair<uint64_t, unsigned> sizeOf(Type type) const {
    auto module = region.begin->getParentOfType<mlir::ModuleOp>();
    return fir::getTypeSizeAndAlignmentOrCrash(
        region.begin->getLoc(), type,
        *fir::support::getOrSetMLIRDataLayout(module),
        fir::getKindMapping(module));
  }

  void giveUp() {
    Region &all = region.compute() ? *region.compute() : region;
    all.keepInOrder("no copy can be made of '" + listed.name + "'");
  }

  void copyScalar() {
    Builder ahead = region.ahead(), head = region.head();
    Value initial = loadScalar(ahead, whole);
    Extent scope = region.scope();
    if (listed.role == Listed::Private &&
        effects.isReadFirst(whole, region.body)) {
      region.warn("the private '" + listed.name +
                  "' is read before it is written, so it starts from the "
                  "original's value "
                  "[private-uninit]");
      // The program evidently wants what the iteration before has left.
      if (region.isLoop())
        return static_cast<void>(
            shadow(ahead, region.extent(), whole, initial));
    }
    shadow(head, scope, whole, initial);
  }

  /// Only the cell is in memory, so the variable stays an SSA value.
  void reduceInCell() {
    Builder b = region.ahead();
    Value cell = b.createTemporary(b.loc, element),
          first = loadScalar(b, whole, region.isMirrored());
    b.store(first, cell);
    mark(cell);
    region.extent().onExit([&](Builder &after) {
      writeBack(after, whole, first, after.load(cell), region.isMirrored());
    });
  }

  void copyBytes() {
    Builder b = region.head();
    Value own = b.createTemporary(b.loc, fir::unwrapRefType(whole.getType()));
    b.when(presenceOf(b, whole), [&] {
      Value original = b.convert(own.getType(), recompute(b, whole));
      if (entity.isMutableBox())
        b.store(b.load(original), own);
      else
        b.make<fir::CopyOp>(original, own, /*no_overlap=*/true);
      return SmallVector<Value>();
    });
    moveTo(b, region.scope(), whole, own);
  }

  void copyByAssignment() {
    Builder b = region.head();
    Type contents = element;
    if (entity.isArray())
      contents = fir::SequenceType::get(
          SmallVector<int64_t>(entity.getRank(),
                               fir::SequenceType::getUnknownExtent()),
          element);
    Type type = fir::wrapInClassOrBoxType(fir::HeapType::get(contents),
                                          entity.isPolymorphic());
    Value own = b.createTemporary(b.loc, type);
    Layout layout = Layout::of(b, whole);
    SmallVector<Value> lengths;
    if (fir::characterWithDynamicLen(element))
      lengths.push_back(layout.length);
    b.store(fir::factory::createUnallocatedBox(b, b.loc, type, lengths), own);
    Value held =
        b.make<hlfir::DeclareOp>(own, ".copy", Value(), mlir::ValueRange(),
                                 Value(), Value(), 0,
                                 fir::FortranVariableFlagsAttr::get(
                                     b.getContext(), Flags::allocatable))
            .getBase();
    b.when(b.genIsNotNullAddr(b.loc, layout.address), [&] {
      Entity original = hlfir::derefPointersAndAllocatables(
          b.loc, b, Entity(recompute(b, whole)));
      b.make<hlfir::AssignOp>(original, held, /*realloc=*/true,
                              /*keep_lhs_length_if_realloc=*/false,
                              /*temporary_lhs=*/true);
      return SmallVector<Value>();
    });
    if (entity.isMutableBox()) {
      moveTo(b, region.scope(), whole, own);
    } else {
      Value box = b.load(own);
      relocate(b, region.scope(), whole, layout, b.make<fir::BoxAddrOp>(box),
               entity.isPolymorphic() ? box : Value());
    }
    auto release = [&](Builder &last) {
      Value box = last.load(own), address = last.make<fir::BoxAddrOp>(box);
      last.when(last.genIsNotNullAddr(last.loc, address), [&] {
        if (entity.isPolymorphic() ||
            fir::isRecordWithAllocatableMember(element))
          fir::runtime::genDerivedTypeDestroyWithoutFinalization(last, last.loc,
                                                                 box);
        last.make<fir::FreeMemOp>(address);
        return SmallVector<Value>();
      });
    };
    region.onScopeExit(release);
  }

  /// The type and the size of the numbers that an element consists of. What is
  /// no number consists of opaque, aligned pieces.
  std::pair<Type, uint64_t> piecesOf(Builder &b) const {
    Type piece = element;
    if (auto complex = dyn_cast<mlir::ComplexType>(piece);
        complex && listed.operation != "mul")
      piece = complex.getElementType();
    auto [bytes, alignment] = sizeOf(piece);
    if (isa<mlir::FloatType, mlir::ComplexType>(piece))
      return {piece, llvm::alignTo(bytes, alignment)};
    bytes = fir::isa_trivial(piece) ? bytes : alignment;
    return {b.getIntegerType(8 * bytes), bytes};
  }

  /// `original` is the variable, or its cell.
  void mark(Value original) {
    Builder ahead = region.ahead(), head = region.head();
    Layout layout = Layout::of(ahead, original, section);
    // Only a copy of constant size counts as a scalar.
    if (isReducedTarget())
      layout.first = ahead.index(0), layout.count = ahead.index(1);
    auto [piece, pieceBytes] = piecesOf(ahead);
    auto [bytes, alignment] = sizeOf(element);
    auto inPieces = [&, each = llvm::alignTo(bytes, alignment) /
                               pieceBytes](Value count) -> Value {
      return ahead.make<arith::MulIOp>(count,
                                       ahead.index(static_cast<int64_t>(each)));
    };
    json::Object fields{
        {"name", listed.name},
        {"clause", listed.role == Listed::Reduction      ? "reduction"
                   : listed.role == Listed::FirstPrivate ? "firstprivate"
                                                         : "private"},
        {"element", llvm::to_string(piece)},
        {"size", pieceBytes},
        {"is_section", bool(section)},
        {"callees_may_stray", section && !passesOnlySection()}};
    if (listed.role == Listed::Reduction)
      fields["operator"] = listed.operation;
    Value copy = head.marker(MarkerKind::Copy, region.id, std::move(fields),
                             {layout.address, inPieces(layout.first),
                              inPieces(layout.count)},
                             {head.getRefType(head.getI8Type())})
                     .getResult(0);
    relocate(head, region.scope(), whole, layout,
             head.convert(layout.address.getType(), copy));
  }

  /// Whether all that is no load or store of an element names the very section.
  bool passesOnlySection() const {
    return llvm::all_of(effects.accessesOf(whole, region.scope()),
                        [&](Access access) {
                          Path path = Path::of(access.use->get());
                          return (access.isDirect() &&
                                  isPlainScalar(access.use->get())) ||
                                 llvm::any_of(path.parts, [&](Value part) {
                                   return areEquivalent(part, section);
                                 });
                        }) &&
           whole.getDefiningOp<hlfir::DeclareOp>();
  }

  Region &region;
  Effects &effects;
  Listed listed;
  Value whole;
  mutable hlfir::DesignateOp section;
  Entity entity;
  Type element;
};

} // namespace

bool fortran::hasFlatCopy(Region &region, Effects &effects,
                          const Variable &variable) {
  return Copier(region, effects, variable).isFlat();
}

void fortran::copyVariables(Region &region, Effects &effects) {
  if (llvm::none_of(region.directive.listed,
                    [](const Listed &it) { return it.isCopied(); }))
    return;
  Effects::Hidden hidden = effects.hiddenIn(region.scope().all());
  SmallVector<Variable> all = region.variables();
  for (const Variable &variable : all) {
    const Listed &listed = variable.listed;
    auto isCounter = [](const Listed &it) {
      return it.role == Listed::Counter;
    };
    if (!listed.isCopied() ||
        (region.isLoop() && region.lists(variable.whole, isCounter)) ||
        (listed.role == Listed::Reduction && region.directive.has("seq")))
      continue;
    auto isSame = [&](const Variable &other) {
      return other.listed.isCopied() &&
             areEquivalent(other.whole, variable.whole);
    };
    hlfir::DeclareOp root = Path::of(variable.whole).root;
    Effect unseen = root ? hidden.on(root) : Effect();
    Region &whole = region.compute() ? *region.compute() : region;
    if (variable.section && llvm::count_if(all, isSame) > 1)
      whole.keepInOrder("its clauses name two parts of '" + nameOf(root) + "'");
    else if (unseen.writes ||
             (unseen.reads && listed.role != Listed::FirstPrivate))
      whole.keepInOrder("a procedure that it calls uses '" + listed.name +
                        "' itself, and not a copy");
    else if (&*llvm::find_if(all, isSame) == &variable) {
      findCarriedCopy(region, variable, effects);
      Copier(region, effects, variable).copy();
    }
  }
}
