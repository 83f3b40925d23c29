#include "Builder.h"

#include "clang/AST/Attr.h"
#include "clang/Sema/Sema.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace clang;
using namespace pragmata;
namespace json = llvm::json;

ASTContext &Builder::context() const { return sema.Context; }

void Builder::error(const Twine &message) const {
  sema.Diags.Report(location,
                    sema.Diags.getCustomDiagID(DiagnosticsEngine::Error, "%0"))
      << message.str();
}

Expr *Builder::number(int64_t value) const {
  return IntegerLiteral::Create(context(), llvm::APInt(64, value, true),
                                context().LongLongTy, location);
}

Expr *Builder::toNumber(Expr *value) const {
  return convert(value, context().LongLongTy);
}

Expr *Builder::sizeOf(QualType type) const {
  return toNumber(new (context()) UnaryExprOrTypeTraitExpr(
      UETT_SizeOf, context().getTrivialTypeSourceInfo(type),
      context().getSizeType(), location, location));
}

Expr *Builder::convert(Expr *value, QualType type) const {
  ExprResult loaded = load(value);
  CastKind kind = sema.PrepareScalarCast(loaded, type);
  return sema.ImpCastExprToType(loaded.get(), type, kind).get();
}

Expr *Builder::binary(Expr *left, BinaryOperatorKind kind, Expr *right) const {
  bool isLValue = kind == BO_Assign && context().getLangOpts().CPlusPlus;
  return BinaryOperator::Create(
      context(), left, load(right), kind, left->getType().getUnqualifiedType(),
      isLValue ? VK_LValue : VK_PRValue, OK_Ordinary, location, {});
}

Expr *Builder::builtin(unsigned id, ArrayRef<Expr *> arguments) const {
  SmallVector<Expr *> list(arguments);
  return sema.BuildBuiltinCallExpr(location, static_cast<Builtin::ID>(id),
                                   list);
}

Expr *Builder::load(Expr *value) const {
  QualType type = value->getType();
  if (type->isArrayType())
    return ImplicitCastExpr::Create(
        context(), context().getArrayDecayedType(type), CK_ArrayToPointerDecay,
        value, nullptr, VK_PRValue, {});
  if (value->isPRValue())
    return value;
  return ImplicitCastExpr::Create(context(), type.getUnqualifiedType(),
                                  CK_LValueToRValue, value, nullptr, VK_PRValue,
                                  {});
}

Expr *Builder::addressOf(Expr *object) const {
  return UnaryOperator::Create(context(), object, UO_AddrOf,
                               context().getPointerType(object->getType()),
                               VK_PRValue, OK_Ordinary, location, false, {});
}

Expr *Builder::objectAt(Expr *pointer, QualType type) const {
  return UnaryOperator::Create(
      context(), convert(pointer, context().getPointerType(type)), UO_Deref,
      type, VK_LValue, OK_Ordinary, location, false, {});
}

Expr *Builder::partOf(Expr *whole, UnaryOperatorKind part) const {
  const auto *type = whole->getType()->getAs<ComplexType>();
  return type ? UnaryOperator::Create(context(), whole, part,
                                      type->getElementType(), VK_LValue,
                                      OK_Ordinary, location, false, {})
              : whole;
}

Expr *Builder::refer(VarDecl *variable) const {
  return DeclRefExpr::Create(context(), {}, {}, variable, false, location,
                             variable->getType(), VK_LValue);
}

Expr *Builder::declare(Statements &statements, QualType type, Expr *initial,
                       StringRef name) const {
  auto *variable = VarDecl::Create(
      context(), function, location, location, &context().Idents.get(name),
      type, context().getTrivialTypeSourceInfo(type), SC_None);
  variable->setImplicit();
  variable->setIsUsed();
  if (name.empty())
    variable->addAttr(NoDebugAttr::CreateImplicit(context()));
  if (type->isRecordType() && initial)
    sema.AddInitializerToDecl(variable, initial, /*DirectInit=*/true);
  else if (type->isRecordType())
    sema.ActOnUninitializedDecl(variable);
  else if (initial)
    variable->setInit(load(initial));
  statements.push_back(
      new (context()) DeclStmt(DeclGroupRef(variable), location, location));
  return refer(variable);
}

Expr *Builder::save(Statements &statements, Expr *value) const {
  value = load(value);
  return load(declare(statements, value->getType(), value));
}

Stmt *Builder::block(ArrayRef<Stmt *> statements) const {
  return CompoundStmt::Create(context(), statements, {}, location, location);
}

unsigned Builder::newId() {
  static unsigned last = 0;
  return ++last;
}

Expr *Builder::text(StringRef text) const {
  QualType type =
      context().getStringLiteralArrayType(context().CharTy, text.size());
  return load(StringLiteral::Create(
      context(), text, StringLiteralKind::Ordinary, false, type, location));
}

FunctionDecl *Builder::external(StringRef symbol, QualType result,
                                ArrayRef<QualType> types) const {
  ASTContext &ast = context();
  auto *declared = FunctionDecl::Create(
      ast, ast.getTranslationUnitDecl(), location, location,
      &ast.Idents.get("__pragmata_marker"),
      ast.getFunctionType(result, types, {}), nullptr, SC_Extern);
  declared->setParams(llvm::map_to_vector(types, [&](QualType each) {
    return ParmVarDecl::Create(ast, declared, location, location, nullptr, each,
                               nullptr, SC_None, nullptr);
  }));
  declared->addAttr(AsmLabelAttr::CreateImplicit(ast, symbol));
  declared->addAttr(NoThrowAttr::CreateImplicit(ast));
  declared->addAttr(NoDebugAttr::CreateImplicit(ast));
  return declared;
}

Expr *Builder::callExternal(StringRef symbol, ArrayRef<Expr *> operands,
                            QualType result) const {
  ASTContext &ast = context();
  SmallVector<Expr *> arguments;
  SmallVector<QualType> types;
  for (Expr *operand : operands)
    types.push_back(arguments.emplace_back(load(operand))->getType());
  FunctionDecl *declared = external(symbol, result, types);
  Expr *callee = ImplicitCastExpr::Create(
      ast, ast.getPointerType(declared->getType()), CK_FunctionToPointerDecay,
      DeclRefExpr::Create(ast, {}, {}, declared, false, location,
                          declared->getType(), VK_LValue),
      nullptr, VK_PRValue, {});
  return CallExpr::Create(ast, callee, arguments, result, VK_PRValue, location,
                          {});
}

Expr *Builder::call(MarkerKind kind, unsigned id, json::Object fields,
                    ArrayRef<Expr *> operands, QualType result) const {
  return callExternal(markerName(kind, id, std::move(fields)), operands,
                      result);
}

Stmt *Builder::mark(MarkerKind kind, unsigned id, json::Object fields,
                    ArrayRef<Expr *> operands) const {
  Expr *marker = call(kind, id, std::move(fields), operands, context().VoidTy);
  if (!function->isConstexpr())
    return marker;
  return IfStmt::Create(context(), location, IfStatementKind::Ordinary, nullptr,
                        nullptr,
                        builtin(Builtin::BI__builtin_is_constant_evaluated, {}),
                        location, location, block({}), location, marker);
}
