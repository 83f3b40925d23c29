#include "Copies.h"

#include "Races.h"
#include "Runtime.h"

#include "flang/Optimizer/Builder/Character.h"
#include "flang/Optimizer/Builder/Complex.h"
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

/// Where the elements of a variable lie. All is zero if there are none.
struct Layout {
  static Layout of(Builder &b, Value variable, hlfir::DesignateOp section = {});

  Value address, length;
  SmallVector<Value> lowers, extents;
  /// The elements from the first to the last of the section.
  Value first, count;
};

Layout Layout::of(Builder &b, Value variable, hlfir::DesignateOp section) {
  size_t rank = Entity(variable).getRank();
  SmallVector<Value> all = b.when(presenceOf(b, variable), [&] {
    Entity data = hlfir::derefPointersAndAllocatables(
        b.loc, b, Entity(recompute(b, variable)));
    Value address = hlfir::genVariableRawAddress(b.loc, b, data);
    Value length =
        data.isCharacter() ? hlfir::genCharLength(b.loc, b, data) : b.index(1);
    SmallVector<Value> axes;
    Value stride = b.index(1), ends[] = {b.index(0), b.index(0)};
    SmallVector<Value> subscripts(section ? section.getIndices()
                                          : mlir::ValueRange());
    const Value *subscript = subscripts.begin();
    for (unsigned axis = 0; axis < rank; ++axis) {
      Value lower =
          b.convert(b.getIndexType(), hlfir::genLBound(b.loc, b, data, axis));
      Value extent =
          b.convert(b.getIndexType(), hlfir::genExtent(b.loc, b, data, axis));
      axes.append({lower, extent});
      auto offset = [&](Value index) -> Value {
        return b.make<arith::SubIOp>(
            b.convert(b.getIndexType(), recompute(b, index)), lower);
      };
      Value low = b.index(0), high = b.make<arith::SubIOp>(extent, b.index(1));
      if (section && section.getIsTriplet()[axis]) {
        low = offset(subscript[0]), high = offset(subscript[1]);
        if (fir::getIntIfConstant(subscript[2]).value_or(1) < 0)
          std::swap(low, high);
        subscript += 3;
      } else if (section) {
        low = high = offset(*subscript++);
      }
      for (auto [end, index] : llvm::zip(ends, std::array{low, high}))
        end = b.make<arith::AddIOp>(end, b.make<arith::MulIOp>(index, stride));
      stride = b.make<arith::MulIOp>(stride, extent);
    }
    Value count =
        section ? b.make<arith::AddIOp>(b.make<arith::SubIOp>(ends[1], ends[0]),
                                        b.index(1))
                : stride;
    if (Entity(variable).isMutableBox() || Entity(variable).mayBeOptional())
      count = b.make<arith::SelectOp>(b.genIsNotNullAddr(b.loc, address), count,
                                      b.index(0));
    axes.append({address, b.convert(b.getIndexType(), length), ends[0], count});
    return axes;
  });
  Layout layout{all[2 * rank],     all[2 * rank + 1], {}, {},
                all[2 * rank + 2], all[2 * rank + 3]};
  for (size_t axis = 0; axis < rank; ++axis) {
    layout.lowers.push_back(all[2 * axis]);
    layout.extents.push_back(all[2 * axis + 1]);
  }
  return layout;
}

/// The type that `declareLike` takes for `variable`.
Type memoryTypeOf(Value variable) {
  auto whole = variable.getDefiningOp<hlfir::DeclareOp>();
  return whole ? whole.getMemref().getType() : variable.getType();
}

/// Whether `use` gets at the data of a variable, which must then exist.
bool needsData(OpOperand &use) {
  Operation *op = use.getOwner();
  if (isa<fir::BoxAddrOp, fir::ConvertOp, fir::LoadOp>(op) &&
      viewedBy(op->getResult(0)))
    return llvm::all_of(op->getUses(), needsData);
  return isa<fir::LoadOp, fir::StoreOp, fir::BoxDimsOp, fir::PrefetchOp,
             hlfir::AssignOp, hlfir::DesignateOp>(op);
}

/// The uses of `copy` that may ask whether it exists. A choice between two
/// addresses would hide the copy from the raiser, so only these get one.
SmallVector<OpOperand *> questionsTo(Value copy, const Extent &scope) {
  SmallVector<OpOperand *> asking;
  for (OpOperand &use : copy.getDefiningOp()->getUses())
    if (scope.contains(use.getOwner()) && !needsData(use))
      asking.push_back(&use);
  return asking;
}

/// Has `scope` use the variable that has `memory`, and returns that.
Value moveTo(Builder &b, const Extent &scope, Value variable, Value memory) {
  Value copy = declareLike(b, variable, memory);
  substitute(scope, variable, copy);
  Value isPresent = variable.getDefiningOp<hlfir::DeclareOp>()
                        ? presenceOf(b, variable)
                        : Value();
  for (OpOperand *use :
       isPresent ? questionsTo(copy, scope) : SmallVector<OpOperand *>()) {
    Builder at = Builder::before(use->getOwner());
    use->set(at.make<arith::SelectOp>(
        isPresent, use->get(), at.make<fir::AbsentOp>(use->get().getType())));
  }
  return copy;
}

/// The same for elements that lie side by side at `address`. Those of `mold`
/// have the dynamic type.
Value relocate(Builder &b, const Extent &scope, Value variable,
               const Layout &layout, Value address, Value mold = {}) {
  Type type = memoryTypeOf(variable);
  auto boxType = dyn_cast<fir::BaseBoxType>(fir::unwrapRefType(type));
  if (!boxType)
    return moveTo(b, scope, variable, address);
  auto describe = [&](Value data) -> Value {
    SmallVector<Value> lengths;
    if (fir::characterWithDynamicLen(Entity(variable).getFortranElementType()))
      lengths.push_back(layout.length);
    Value shape = layout.extents.empty()
                      ? Value()
                      : b.genShape(b.loc, layout.lowers, layout.extents);
    Value box = b.make<fir::EmboxOp>(
        boxType, b.convert(boxType.getBaseAddressType(), data), shape, Value(),
        lengths, mold);
    if (type == boxType)
      return box;
    Value descriptor = b.createTemporary(b.loc, boxType);
    b.store(box, descriptor);
    return descriptor;
  };
  Value copy = moveTo(b, scope, variable, describe(address));
  if (type == boxType)
    return copy;
  SmallVector<OpOperand *> asking = questionsTo(copy, scope);
  if (!asking.empty()) {
    Value orNull = b.make<arith::SelectOp>(
        b.genIsNotNullAddr(b.loc, layout.address), address,
        b.createNullConstant(b.loc, address.getType()));
    Value other = declareLike(b, variable, describe(orNull));
    for (OpOperand *use : asking)
      use->set(other);
  }
  return copy;
}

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
    if (!isFlat())
      return isReduced || section ? giveUp() : copyByAssignment();
    bool isSmall = entity.isScalar() && fir::isa_ref_type(whole.getType()) &&
                   !entity.isMutableBox() &&
                   sizeOf(element).first <= maxDeclaredBytes;
    isSmall && !isReduced ? copyBytes() : mark(whole);
  }

private:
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
          Copier(*each, effects, variable).isFlat())
        pack(region, effects, array,
             each != &region || variable.section ||
                 variable.listed.role == Listed::Reduction);
    }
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

void fortran::readdress(Builder &b, const Extent &scope, Value variable,
                        llvm::function_ref<Value(Value)> translate) {
  Type type = memoryTypeOf(variable);
  auto boxType = dyn_cast<fir::BaseBoxType>(fir::unwrapRefType(type));
  Value isPresent = presenceOf(b, variable);
  if (!boxType) {
    Value address =
        hlfir::genVariableRawAddress(b.loc, b, Entity(recompute(b, variable)));
    Value own = b.convert(address.getType(), translate(address));
    if (isa<fir::BoxCharType>(variable.getType()) && !fir::isa_ref_type(type))
      own = b.make<fir::EmboxCharOp>(
          type, own, hlfir::genCharLength(b.loc, b, Entity(variable)));
    moveTo(b, scope, variable, own);
    return;
  }
  // A descriptor starts with its address.
  Value descriptor = b.createTemporary(b.loc, boxType);
  b.when(isPresent, [&] {
    Value original = recompute(b, variable);
    b.store(type == boxType ? original : b.load(original), descriptor);
    Type word = b.getI64Type();
    Value own =
        b.convert(word, translate(b.make<fir::BoxAddrOp>(b.load(descriptor))));
    Value cell = b.createTemporary(b.loc, fir::SequenceType::get({1}, word));
    b.store(own, b.convert(b.getRefType(word), cell));
    // Unlike a store, a copy has no type by which it could be told from the
    // descriptor.
    b.make<fir::CopyOp>(cell, b.convert(cell.getType(), descriptor),
                        /*no_overlap=*/true);
    return SmallVector<Value>();
  });
  moveTo(b, scope, variable, type == boxType ? b.load(descriptor) : descriptor);
}

Value fortran::loadScalar(Builder &b, Value variable, bool isMirrored) {
  return b.when(presenceOf(b, variable), [&]() -> SmallVector<Value> {
    Value address = recompute(b, variable);
    return {isMirrored ? readMirror(b, address) : b.load(address)};
  })[0];
}

Value fortran::shadow(Builder &b, const Extent &scope, Value variable,
                      Value initial) {
  Value memory = b.createTemporary(b.loc, initial.getType());
  b.store(initial, memory);
  Value own = moveTo(b, scope, variable, memory);
  own.getDefiningOp()->setDiscardableAttr(shadowAttribute, b.getUnitAttr());
  return own;
}

SmallVector<Value> fortran::partsOf(Builder &b, Value number) {
  if (!isa<mlir::ComplexType>(number.getType()))
    return {number};
  auto [real, imaginary] = fir::factory::Complex(b, b.loc).extractParts(number);
  return {real, imaginary};
}

void fortran::writeBack(Builder &b, Value variable, Value first, Value last,
                        bool isMirrored) {
  auto bitsOf = [&](Value part) -> Value {
    if (auto logical = dyn_cast<fir::LogicalType>(part.getType()))
      return b.convert(b.getI1Type(), part);
    Type bits = b.getIntegerType(part.getType().getIntOrFloatBitWidth());
    return isa<mlir::FloatType>(part.getType())
               ? b.make<arith::BitcastOp>(bits, part)
               : b.convert(bits, part);
  };
  auto declaration = variable.getDefiningOp<hlfir::DeclareOp>();
  Value differs;
  if (!declaration || !isLocal(declaration))
    for (auto [one, other] : llvm::zip(partsOf(b, first), partsOf(b, last))) {
      Value own = b.make<arith::CmpIOp>(arith::CmpIPredicate::ne, bitsOf(one),
                                        bitsOf(other));
      differs = differs ? b.make<arith::OrIOp>(differs, own) : own;
    }
  if (Value isPresent = differs ? presenceOf(b, variable) : Value())
    differs = b.make<arith::AndIOp>(differs, isPresent);
  b.when(differs, [&] {
    Value address = recompute(b, variable);
    isMirrored ? writeMirror(b, last, address) : b.store(last, address);
    return SmallVector<Value>();
  });
}
