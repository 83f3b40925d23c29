#include "Copies.h"

#include "Compiler.h"
#include "Pragmas.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/OpenACCClause.h"

using namespace clang;
using namespace pragmata;
namespace json = llvm::json;

namespace {

/// A larger private object is not copied by a declaration, in each iteration.
constexpr int64_t maxDeclaredBytes = 256;

std::string nameOf(ASTContext &context, Expr *expression) {
  if (auto *member = dyn_cast<MemberExpr>(expression))
    return member->getMemberDecl()->getNameAsString();
  std::string text;
  llvm::raw_string_ostream stream(text);
  expression->printPretty(stream, nullptr, context.getPrintingPolicy());
  return json::fixUTF8(text);
}

/// The one type of number that `type` consists of, if there is one.
QualType leafOf(ASTContext &context, QualType type) {
  type = context.getBaseElementType(type).getCanonicalType();
  RecordDecl *record = type->getAsRecordDecl();
  if (!record)
    return type->isRealType() ? type.getUnqualifiedType() : QualType();
  auto *derived = dyn_cast<CXXRecordDecl>(record);
  if (record->isUnion() || record->field_empty() ||
      (derived && (derived->getNumBases() || derived->isDynamicClass())))
    return {};
  QualType leaf = leafOf(context, record->field_begin()->getType());
  bool isUniform = all_of(record->fields(), [&](FieldDecl *field) {
    return !field->isBitField() && leafOf(context, field->getType()) == leaf;
  });
  return isUniform ? leaf : QualType();
}

/// As MLIR writes it.
std::string numberType(ASTContext &context, QualType type) {
  if (!type->isRealFloatingType())
    return "i" + std::to_string(context.getTypeSize(type));
  if (type->isBFloat16Type())
    return "bf16";
  return "f" + std::to_string(llvm::APFloat::getSizeInBits(
                   context.getFloatTypeSemantics(type)));
}

StringRef operatorName(OpenACCReductionOperator kind, QualType type) {
  // In the order of clang's enumeration.
  constexpr llvm::StringLiteral usual[] = {"add", "mul", "max",  "min", "and",
                                           "or",  "xor", "land", "lor"};
  constexpr llvm::StringLiteral ofBool[] = {
      "lor", "land", "lor", "land", "land", "lor", "xor", "land", "lor"};
  StringRef name =
      (type->isBooleanType() ? ofBool : usual)[static_cast<int>(kind)];
  if (!type->isUnsignedIntegerOrEnumerationType())
    return name;
  return name == "max" ? "umax" : name == "min" ? "umin" : name;
}

/// Some elements of the array or pointer `base`, or else all of the object.
struct Section {
  Expr *base;
  Expr *first = nullptr, *count = nullptr;
};

class Copier {
public:
  Copier(Frame &frame, const OpenACCClause &clause)
      : frame(frame), b(frame.builder), context(b.context()), clause(clause),
        reduction(dyn_cast<OpenACCReductionClause>(&clause)) {}

  void copy(Expr *listed, llvm::function_ref<bool(VarDecl *)> isLocal) {
    std::optional<Section> section = sectionOf(listed);
    if (!section)
      return giveUp(listed, "its rows are not contiguous");
    Expr *base = section->base;
    QualType type = base->getType();
    if (base->refersToBitField())
      return giveUp(listed, "it is a bit-field");
    if (!frame.canReplace(base, isFirstPrivate(clause)))
      return;
    if (section->count)
      return mark(*section, base);
    if (isa<OpenACCPrivateClause>(clause) && type->isConstantArrayType() &&
        isOverAligned(base) && context.getBaseElementType(type)->isScalarType())
      return static_cast<void>(shadow(frame, frame.head, base, nullptr));
    if (!reduction && !type->isArrayType() &&
        (!type.isTriviallyCopyableType(context) ||
         context.getTypeSizeInChars(type).getQuantity() <= maxDeclaredBytes))
      return declare(base);
    if (!type->isScalarType() || !isa<DeclRefExpr>(base) ||
        !isLocal(baseVariable(base)))
      return mark(*section, base);
    // Only this cell is in memory, so the variable stays an SSA value.
    Expr *cell = b.declare(frame.ahead, type.getUnqualifiedType(), base);
    frame.after.push_back(b.binary(base, BO_Assign, cell));
    mark({cell}, base);
  }

private:
  bool isOverAligned(Expr *variable) const {
    return isa<DeclRefExpr>(variable) &&
           baseVariable(variable)->hasAttr<AlignedAttr>();
  }

  std::optional<Section> sectionOf(Expr *listed) {
    auto *element = dyn_cast<ArraySubscriptExpr>(listed);
    if (element && !substitute(context, *frame.scope[0], listed, listed))
      return Section{element->getBase()->IgnoreParenImpCasts(),
                     element->getIdx(), b.number(1)};
    auto *section = dyn_cast<ArraySectionExpr>(listed);
    if (!section)
      return Section{listed};
    Expr *base = section->getBase()->IgnoreParenImpCasts();
    if (isa<ArraySectionExpr>(base))
      return ArraySectionExpr::getBaseOriginalType(base)->isArrayType()
                 ? sectionOf(base)
                 : std::nullopt;
    Expr *first = section->getLowerBound(), *count = section->getLength();
    first = first ? b.toNumber(first) : b.number(0);
    QualType whole = ArraySectionExpr::getBaseOriginalType(base);
    if (!count && whole->isArrayType())
      count = b.binary(
          b.binary(b.sizeOf(whole), BO_Div,
                   b.sizeOf(context.getAsArrayType(whole)->getElementType())),
          BO_Sub, first);
    return count ? std::optional(Section{base, first, count}) : std::nullopt;
  }

  /// One thread can reduce into the original, but nothing stands in for a copy.
  void giveUp(Expr *listed, StringRef why) {
    std::string name = nameOf(context, listed);
    if (reduction)
      frame.inOrder = "'" + name + "' cannot be reduced, since " + why.str();
    else
      b.at(listed->getExprLoc())
          .error("'" + name + "' cannot be made private, since " + why);
  }

  void declare(Expr *variable) {
    auto *record = variable->getType()->getAsCXXRecordDecl();
    bool isConstructed = isa<OpenACCPrivateClause>(clause) && record &&
                         !record->isTriviallyCopyable() &&
                         record->hasDefaultConstructor();
    Expr *initial = isConstructed ? nullptr : variable;
    if (variable->getType()->isScalarType())
      initial = b.save(frame.ahead, variable);
    shadow(frame, frame.head, variable, initial);
  }

  void mark(const Section &section, Expr *replaced) {
    Expr *base = section.base;
    QualType type = base->getType();
    QualType unit =
        section.count ? b.load(base)->getType()->getPointeeType() : type;
    QualType leaf = leafOf(context, unit);
    if (reduction && leaf.isNull())
      return giveUp(replaced, "it does not consist of one type of number");
    if (!context.getBaseElementType(unit).isTriviallyCopyableType(context))
      return giveUp(replaced, "its elements need constructors");
    // What is no array of numbers is one of opaque, aligned pieces.
    int64_t bytes = context.getTypeAlignInChars(unit).getQuantity();
    if (!section.count && isOverAligned(base) && unit->isConstantSizeType()) {
      CharUnits declared = context.getDeclAlign(baseVariable(base));
      if (context.getTypeSizeInChars(unit).isMultipleOf(declared))
        bytes = declared.getQuantity();
    }
    std::string element = bytes > 8 ? "vector<" + std::to_string(bytes) + "xi8>"
                                    : "i" + std::to_string(8 * bytes);
    if (!leaf.isNull() &&
        (reduction ||
         bytes <= context.getTypeAlignInChars(leaf).getQuantity())) {
      bytes = context.getTypeSizeInChars(leaf).getQuantity();
      element = numberType(context, leaf);
    }
    auto inElements = [&](Expr *count) {
      Expr *each = b.binary(b.sizeOf(unit), BO_Div, b.number(bytes));
      return b.save(frame.ahead, b.binary(b.toNumber(count), BO_Mul, each));
    };
    Expr *operands[] = {
        b.save(frame.ahead, b.convert(section.count ? base : b.addressOf(base),
                                      context.VoidPtrTy)),
        inElements(section.count ? section.first : b.number(0)),
        inElements(section.count ? section.count : b.number(1))};
    json::Object fields{{"name", nameOf(context, replaced)},
                        {"clause", reduction                ? "reduction"
                                   : isFirstPrivate(clause) ? "firstprivate"
                                                            : "private"},
                        {"element", element},
                        {"size", bytes},
                        {"is_section", section.count != nullptr}};
    if (reduction)
      fields["operator"] = operatorName(reduction->getReductionOp(), leaf);
    // The number keeps apart the markers of one directive.
    fields["number"] = Builder::newId();
    Expr *copy = b.call(MarkerKind::Copy, frame.id, std::move(fields), operands,
                        context.VoidPtrTy);
    if (section.count && type->isPointerType())
      shadow(frame, frame.head, replaced, b.convert(copy, type));
    else
      frame.substitute(replaced, b.objectAt(b.save(frame.head, copy), type));
  }

  Frame &frame;
  Builder b;
  ASTContext &context;
  const OpenACCClause &clause;
  const OpenACCReductionClause *reduction;
};

} // namespace

void Frame::substitute(Expr *old, Expr *replacement) const {
  for (Stmt **statement : scope)
    pragmata::substitute(builder.context(), *statement, old, replacement);
}

bool Frame::canReplace(Expr *variable, bool isRead) {
  ASTContext &context = builder.context();
  std::string name = "'" + nameOf(context, variable) + "'";
  if (any_of(copied,
             [&](Expr *each) { return areSame(context, each, variable); }))
    inOrder = "its clauses name " + name + " twice";
  else if (hides(context, *scope[0], variable, !isRead))
    inOrder = "a lambda or a callee uses " + name + " itself, and not a copy";
  else
    copied.push_back(variable);
  return is_contained(copied, variable);
}

void pragmata::copyVariables(Frame &frame, const OpenACCClause &clause,
                             ArrayRef<Expr *> skipped,
                             llvm::function_ref<bool(VarDecl *)> isLocal) {
  for (Expr *listed : copiedBy(clause)) {
    listed = listed->IgnoreParenImpCasts();
    if (none_of(skipped, [&](Expr *each) {
          return areSame(frame.builder.context(), each, listed);
        }))
      Copier(frame, clause).copy(listed, isLocal);
  }
}

Expr *pragmata::shadow(Frame &frame, Statements &declarations, Expr *variable,
                       Expr *initial) {
  const Builder &b = frame.builder;
  Expr *own = b.declare(declarations, variable->getType().getUnqualifiedType(),
                        initial, nameOf(b.context(), variable));
  frame.substitute(variable, own);
  if (VarDecl *original = baseVariable(variable);
      original && isa<DeclRefExpr>(variable))
    for (auto *alignment : original->specific_attrs<AlignedAttr>())
      baseVariable(own)->addAttr(alignment);
  return own;
}

void pragmata::copyScalar(Frame &frame, VarDecl *variable,
                          const pragmata::Use &use, bool isShared,
                          bool mayBeAliased) {
  const Builder &b = frame.builder;
  Expr *original = use.reference;
  QualType type = original->getType().getUnqualifiedType();
  bool mayChange = (use.isWritten || use.isAddressed || use.isReduced) &&
                   !original->getType().isConstQualified();
  if (use.isAtomic || use.isReducedOutermost ||
      (use.isReduced && !use.isAssignedApart))
    return;
  // The value of a shared scalar may be on the device.
  bool isMirrored =
      isShared && Compiler::hasDevices() && !type->isPointerType();
  auto transfer = [&](StringRef direction, Expr *own) {
    QualType address = b.context().VoidPtrTy;
    return b.callExternal(direction,
                          {b.convert(b.addressOf(original), address),
                           b.convert(b.addressOf(own), address),
                           b.sizeOf(type)},
                          b.context().VoidTy);
  };
  auto current = [&] {
    if (!isMirrored)
      return original;
    Expr *cell = b.declare(frame.ahead, type, nullptr);
    frame.ahead.push_back(transfer("pragmata_read", cell));
    return cell;
  };
  if (!mayChange) {
    // With its value at hand, no store can seem to change it.
    if (!mayBeAliased || (!isShared && variable->hasLocalStorage()) ||
        variable->getTLSKind())
      shadow(frame, frame.ahead, original, current());
  } else if (!isShared) {
    if (!frame.canReplace(original, !use.isWritten))
      return;
    Expr *initial = b.declare(frame.ahead, type, original);
    Expr *own = shadow(frame, frame.head, original, initial);
    if (type->isMemberPointerType() || type->isNullPtrType() ||
        type->isBitIntType())
      return;
    Expr *result = b.declare(frame.ahead, type, nullptr);
    for (UnaryOperatorKind part : {UO_Real, UO_Imag}) {
      auto of = [&](Expr *whole) { return b.partOf(whole, part); };
      frame.tail.push_back(
          b.binary(of(result), BO_Assign,
                   b.call(MarkerKind::Last, Builder::newId(),
                          json::Object{{"name", variable->getName()}},
                          {of(own), of(initial)}, of(own)->getType())));
      if (!type->isAnyComplexType())
        break;
    }
    frame.after.push_back(b.binary(original, BO_Assign, result));
  } else if (!use.isRead) {
    frame.ahead.push_back(
        b.mark(MarkerKind::Share, 0, {},
               {b.convert(b.addressOf(original), b.context().VoidPtrTy)}));
  } else if (!use.isAddressed && !mayBeAliased) {
    Expr *own = shadow(frame, frame.ahead, original, current());
    frame.after.push_back(
        isMirrored
            ? transfer("pragmata_write", b.declare(frame.after, type, own))
            : b.binary(original, BO_Assign, own));
  }
}
