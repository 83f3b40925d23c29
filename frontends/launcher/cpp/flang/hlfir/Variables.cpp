#include "Variables.h"

#include "flang/Optimizer/Support/InternalNames.h"

using namespace pragmata;
using namespace pragmata::fortran;
using Flags = fir::FortranVariableFlagsEnum;

namespace {

/// An upper bound of the bytes that a variable of `type` has.
std::optional<uint64_t> bytesOf(Type type) {
  uint64_t count = 1;
  if (fir::hasDynamicSize(type))
    return std::nullopt;
  if (auto array = dyn_cast<fir::SequenceType>(type))
    count = array.getConstantArraySize(), type = array.getEleTy();
  if (auto complex = dyn_cast<mlir::ComplexType>(type))
    count *= 2, type = complex.getElementType();
  if (auto logical = dyn_cast<fir::LogicalType>(type))
    return count * logical.getFKind();
  if (auto text = dyn_cast<fir::CharacterType>(type))
    return count * text.getLen() * text.getFKind();
  if (type.isIntOrFloat())
    return count * llvm::PowerOf2Ceil(type.getIntOrFloatBitWidth()) / 8;
  return std::nullopt;
}

} // namespace

Storage Storage::of(hlfir::DeclareOp variable) {
  Value whole = variable.getStorage();
  if (!whole)
    return {variable.getUniqNameAttr().getAsOpaquePointer()};
  auto global = unconverted(whole).getDefiningOp<fir::AddrOfOp>();
  uint64_t start = variable.getStorageOffset();
  auto bytes = bytesOf(
      hlfir::getFortranElementOrSequenceType(variable.getBase().getType()));
  return {global ? global.getSymbol().getAsOpaquePointer()
                 : whole.getAsOpaquePointer(),
          start,
          bytes && !hlfir::Entity(variable.getBase()).isMutableBox()
              ? start + *bytes
              : start + 1};
}

Value fortran::viewedBy(Value value) {
  Operation *op = value.getDefiningOp();
  if (auto choice = dyn_cast_or_null<mlir::arith::SelectOp>(op))
    return choice.getFalseValue().getDefiningOp<fir::AbsentOp>()
               ? choice.getTrueValue()
               : Value();
  bool isView =
      isa_and_nonnull<hlfir::DesignateOp, hlfir::ParentComponentOp,
                      hlfir::DeclareOp, hlfir::CopyInOp, fir::ConvertOp,
                      fir::VolatileCastOp, fir::EmboxOp, fir::ReboxOp,
                      fir::BoxAddrOp, fir::EmboxCharOp, fir::UnboxCharOp>(op) ||
      (isa_and_nonnull<fir::LoadOp>(op) &&
       isa<fir::BaseBoxType>(value.getType()));
  return isView && !fir::isa_trivial(value.getType()) ? op->getOperand(0)
                                                      : Value();
}

Path Path::of(Value value) {
  Path path;
  for (; value; value = viewedBy(value)) {
    if (auto variable =
            value.getDefiningOp<fir::FortranVariableOpInterface>()) {
      path.isPointee |= variable.isPointer() || variable.isCrayPointee();
      path.isTarget |= variable.isTarget();
    }
    if (auto part = value.getDefiningOp<hlfir::DesignateOp>())
      path.parts.insert(path.parts.begin(), part);
    else if (auto declaration = value.getDefiningOp<hlfir::DeclareOp>())
      path.root = declaration;
  }
  return path;
}

bool Path::mayOverlap(const Path &other) const {
  if (!root || !other.root)
    return true;
  if ((isPointee && (other.isPointee || other.isTarget)) ||
      (isTarget && other.isPointee))
    return true;
  // Two dummy arguments with TARGET may be the same.
  if (root != other.root)
    return Storage::of(root).overlaps(Storage::of(other.root)) ||
           (isTarget && other.isTarget &&
            !(isLocal(root) || isLocal(other.root)));
  auto componentsOf = [](const Path &path) {
    SmallVector<mlir::StringAttr> names;
    for (hlfir::DesignateOp part : path.parts)
      if (part.getComponentAttr())
        names.push_back(part.getComponentAttr());
    return names;
  };
  // A parent component has the memory of those that it passes on.
  auto isOfRecord = [](const Path &path) {
    return !path.parts.empty() &&
           isa<fir::RecordType>(hlfir::getFortranElementType(
               path.parts.back()->getResult(0).getType()));
  };
  return isOfRecord(*this) || isOfRecord(other) ||
         llvm::all_of(
             llvm::zip(componentsOf(*this), componentsOf(other)),
             [](auto pair) { return std::get<0>(pair) == std::get<1>(pair); });
}

std::string fortran::nameOf(hlfir::DeclareOp variable) {
  return fir::NameUniquer::deconstruct(variable.getUniqName()).second.name;
}

bool fortran::has(hlfir::DeclareOp variable, Flags flags) {
  return bitEnumContainsAny(variable.getFortranAttrs().value_or(Flags::None),
                            flags);
}

bool fortran::isPlainScalar(Value variable) {
  Type element = fir::dyn_cast_ptrEleTy(variable.getType());
  return element && fir::isa_trivial(element);
}

bool fortran::isGlobal(hlfir::DeclareOp variable) {
  Value whole =
      variable.getStorage() ? variable.getStorage() : variable.getMemref();
  auto global = unconverted(whole).getDefiningOp<fir::AddrOfOp>();
  if (!global)
    return false;
  auto [kind, name] =
      fir::NameUniquer::deconstruct(global.getSymbol().getRootReference());
  return kind != fir::NameUniquer::NameKind::VARIABLE ||
         (name.procs.empty() && !name.modules.empty());
}

bool fortran::isLocal(hlfir::DeclareOp variable) {
  Operation *source = variable.getMemref().getDefiningOp();
  return isa_and_nonnull<fir::AllocaOp>(source) ||
         (isa_and_nonnull<fir::AddrOfOp>(source) && !isGlobal(variable) &&
          variable->getParentOfType<mlir::func::FuncOp>().getName() ==
              fir::NameUniquer::doProgramEntry());
}

bool fortran::isSecondName(hlfir::DeclareOp variable) {
  Value source = variable.getMemref();
  return Path::of(source).root || source.getDefiningOp<hlfir::AssociateOp>();
}

SmallVector<hlfir::DeclareOp> fortran::variablesOf(const Extent &extent) {
  llvm::SetVector<Operation *> found;
  for (Operation *op : extent.all())
    for (Value operand : op->getOperands())
      if (auto variable = operand.getDefiningOp<hlfir::DeclareOp>();
          variable && !extent.contains(variable))
        found.insert(variable);
  return llvm::map_to_vector(found, llvm::CastTo<hlfir::DeclareOp>);
}

void fortran::splitSubscripts(hlfir::DesignateOp part) {
  Value shape = part.getComponentShape();
  if (!shape || part.getIndices().empty() ||
      hlfir::Entity(part.getMemref()).isArray())
    return;
  Builder b = Builder::before(part);
  auto record = cast<fir::RecordType>(
      hlfir::getFortranElementType(part.getMemref().getType()));
  Type array = record.getType(part.getComponent()->getValue());
  SmallVector<Value> lengths;
  if (auto text = dyn_cast<fir::CharacterType>(fir::unwrapSequenceType(array)))
    lengths.push_back(b.index(text.getLen()));
  // Only a descriptor keeps other lower bounds than 1.
  bool isVolatile = fir::isa_volatile_type(part.getType());
  Type type = isa<fir::ShapeShiftType>(shape.getType())
                  ? Type(fir::BoxType::get(array, isVolatile))
                  : b.getRefType(array, isVolatile);
  part.getMemrefMutable().set(b.make<hlfir::DesignateOp>(
      type, part.getMemref(), part.getComponent()->getValue(), Value(),
      hlfir::DesignateOp::Subscripts(), mlir::ValueRange(), std::nullopt, shape,
      lengths));
  part.getComponentShapeMutable().clear();
  part.removeComponentAttr();
}

void fortran::substitute(const Extent &extent, Value old, Value replacement) {
  auto declaration = replacement.getDefiningOp<hlfir::DeclareOp>();
  SmallVector<Value> olds;
  if (auto whole = old.getDefiningOp<hlfir::DeclareOp>())
    olds = whole.getResults();
  else
    for (auto part : extent.all<hlfir::DesignateOp>())
      if (areEquivalent(part, old))
        olds.push_back(part);
  for (Value each : olds)
    for (OpOperand &use : llvm::make_early_inc_range(each.getUses())) {
      if (!extent.contains(use.getOwner()))
        continue;
      Value same =
          declaration &&
                  declaration.getOriginalBase().getType() == each.getType() &&
                  replacement.getType() != each.getType()
              ? declaration.getOriginalBase()
              : replacement;
      use.set(Builder::before(use.getOwner()).convert(each.getType(), same));
    }
}

Value fortran::presenceOf(Builder &b, Value variable) {
  hlfir::DeclareOp root = Path::of(variable).root;
  if (!root || !has(root, Flags::optional))
    return {};
  return b.make<fir::IsPresentOp>(b.getI1Type(), root.getBase());
}

Value fortran::declareLike(Builder &b, Value model, Value memory) {
  if (auto whole = model.getDefiningOp<hlfir::DeclareOp>()) {
    Flags kept =
        whole.getFortranAttrs().value_or(Flags::None) &
        ~(Flags::host_assoc | Flags::internal_assoc | Flags::intent_in);
    return b
        .make<hlfir::DeclareOp>(
            b.convert(whole.getMemref().getType(), memory), whole.getUniqName(),
            whole.getShape(), whole.getTypeparams(), Value(), Value(), 0,
            fir::FortranVariableFlagsAttr::get(b.getContext(), kept))
        .getBase();
  }
  auto part = model.getDefiningOp<hlfir::DesignateOp>();
  memory = b.convert(model.getType(), memory);
  if (!hlfir::Entity(model).isMutableBox() && !isPlainScalar(model))
    return memory;
  std::string name = fir::NameUniquer::doVariable(
      {}, {"component"}, 0,
      part.getComponent() ? part.getComponent()->getValue() : "element");
  return b
      .make<hlfir::DeclareOp>(memory, name, Value(), part.getTypeparams(),
                              Value(), Value(), 0, part.getFortranAttrsAttr())
      .getBase();
}
