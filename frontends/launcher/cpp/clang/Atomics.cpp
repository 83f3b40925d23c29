// The directive's own statement runs on a local copy of `x`, so that it keeps
// all of its conversions:
//
//   v = x += e;   =>   t = e; own = __atomic_fetch_add(&x, t); v = own += t;
//
// An update that no instruction does is repeated until a compare-and-exchange
// succeeds.

#include "Atomics.h"

#include "Uses.h"

#include "clang/AST/StmtOpenACC.h"
#include "clang/Basic/Builtins.h"

using namespace clang;
using namespace pragmata;

namespace {

/// An update of `x` by `kind`, whose other operand is `*operand` or else 1.
struct Update {
  BinaryOperatorKind kind;
  Stmt **operand = nullptr;
  bool isReversed = false;
};

Stmt **operandOf(Expr *operation, unsigned index) {
  return &*std::next(operation->child_begin(), index);
}

/// The operand at `index` of an assignment or an increment.
Expr *bareOperand(Stmt *operation, unsigned index) {
  Expr *whole = cast<Expr>(operation)->IgnoreParenImpCasts();
  return cast<Expr>(*operandOf(whole, index))->IgnoreParenImpCasts();
}

/// Whether `statement` is `v = x`, which no update can be.
bool isRead(Stmt *statement) {
  auto *assignment =
      dyn_cast<BinaryOperator>(cast<Expr>(statement)->IgnoreParenImpCasts());
  return assignment && assignment->getOpcode() == BO_Assign &&
         bareOperand(assignment, 1)->isGLValue();
}

Update updateOf(ASTContext &context, Expr *whole, Expr *x) {
  if (auto *step = dyn_cast<UnaryOperator>(whole))
    return {step->isIncrementOp() ? BO_Add : BO_Sub};
  auto *assignment = cast<BinaryOperator>(whole);
  if (assignment->isCompoundAssignmentOp())
    return {BinaryOperator::getOpForCompoundAssignment(assignment->getOpcode()),
            operandOf(assignment, 1)};
  auto *operation = dyn_cast<BinaryOperator>(bareOperand(assignment, 1));
  auto isX = [&](unsigned index) {
    return operation && areSame(context, bareOperand(operation, index), x);
  };
  if (!isX(0) && !isX(1))
    return {BO_Assign, operandOf(assignment, 1)};
  bool isReversed = !isX(0);
  return {operation->getOpcode(), operandOf(operation, !isReversed),
          isReversed};
}

/// The builtin that does `update` to a `type`, or 0.
unsigned builtinFor(ASTContext &context, const Update &update, QualType type) {
  QualType other =
      update.operand ? cast<Expr>(*update.operand)->getType() : type;
  bool isInteger = type->isIntegerType() && !type->isBooleanType() &&
                   !type->isEnumeralType() && other->isIntegerType();
  bool isFloat =
      type->isRealFloatingType() && context.hasSameUnqualifiedType(type, other);
  if ((!isInteger && !isFloat) || context.getTypeSize(type) > 64)
    return 0;
  switch (update.kind) {
  case BO_Add:
    return Builtin::BI__atomic_fetch_add;
  case BO_Sub:
    return update.isReversed ? 0 : Builtin::BI__atomic_fetch_sub;
  case BO_And:
    return Builtin::BI__atomic_fetch_and;
  case BO_Or:
    return Builtin::BI__atomic_fetch_or;
  case BO_Xor:
    return Builtin::BI__atomic_fetch_xor;
  default:
    return 0;
  }
}

} // namespace

AtomicParts::AtomicParts(OpenACCAtomicConstruct &directive) {
  Stmt *read = nullptr, *changing = directive.getAssociatedStmt();
  if (auto *pair = dyn_cast<CompoundStmt>(changing)) {
    read = pair->body_front();
    changing = pair->body_back();
    if (!isRead(read))
      std::swap(read, changing);
  } else if (directive.getAtomicKind() == OpenACCAtomicKind::Read) {
    read = std::exchange(changing, nullptr);
  } else if (directive.getAtomicKind() == OpenACCAtomicKind::Capture) {
    read = changing;
    changing = bareOperand(read, 1);
  }
  v = read ? bareOperand(read, 0) : nullptr;
  x = changing ? bareOperand(changing, 0) : bareOperand(read, 1);
  change = changing ? cast<Expr>(changing)->IgnoreParenImpCasts() : nullptr;
}

Stmt *pragmata::expandAtomic(const Builder &b,
                             OpenACCAtomicConstruct &directive) {
  ASTContext &context = b.context();
  auto [x, v, change] = AtomicParts(directive);
  Stmt *statement = directive.getAssociatedStmt();
  if (x->getObjectKind() != OK_Ordinary) {
    b.at(x->getExprLoc())
        .error("a bit-field or an element of a vector cannot be atomic");
    return statement;
  }
  QualType type = x->getType().getUnqualifiedType();
  Statements all;
  Expr *address = b.save(all, b.addressOf(x));
  Expr *own = b.declare(all, type, nullptr), *relaxed = b.number(0);
  auto load = [&](Expr *into) {
    return b.builtin(Builtin::BI__atomic_load,
                     {address, b.addressOf(into), relaxed});
  };
  if (!change) {
    substitute(context, statement, x, own);
    all.append({load(own), statement});
    return b.block(all);
  }

  Update update = updateOf(context, change, x);
  unsigned builtin = builtinFor(context, update, type);
  Expr *operand = b.number(1);
  if (update.operand)
    *update.operand = operand = b.save(all, cast<Expr>(*update.operand));
  substitute(context, statement, x, own);
  if (update.kind == BO_Assign && !v) {
    all.append({statement, b.builtin(Builtin::BI__atomic_store,
                                     {address, b.addressOf(own), relaxed})});
    return b.block(all);
  }
  if (builtin) {
    all.push_back(b.binary(
        own, BO_Assign,
        b.builtin(builtin, {address, b.convert(operand, type), relaxed})));
    all.push_back(statement);
    return b.block(all);
  }

  // Only the attempt that succeeds may write `v`.
  Expr *captured = nullptr;
  if (v) {
    captured = b.declare(all, v->getType().getUnqualifiedType(), nullptr);
    substitute(context, statement, v, captured);
  }
  Expr *seen = b.declare(all, type, nullptr);
  all.push_back(load(seen));
  Expr *succeeds = b.builtin(Builtin::BI__atomic_compare_exchange,
                             {address, b.addressOf(seen), b.addressOf(own),
                              b.number(1), relaxed, relaxed});
  Expr *fails = UnaryOperator::Create(
      context, succeeds, UO_LNot, context.getLogicalOperationType(), VK_PRValue,
      OK_Ordinary, b.location, false, {});
  all.push_back(new (context)
                    DoStmt(b.block({b.binary(own, BO_Assign, seen), statement}),
                           fails, b.location, b.location, b.location));
  if (v)
    all.push_back(b.binary(v, BO_Assign, captured));
  return b.block(all);
}
