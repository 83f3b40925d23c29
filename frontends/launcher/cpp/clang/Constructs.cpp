// OpenACC's directives.

#include "Atomics.h"
#include "Compiler.h"
#include "Data.h"
#include "Pragmas.h"
#include "Rewriter.h"

#include "clang/Sema/Lookup.h"
#include "clang/Sema/Sema.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace clang;
using namespace pragmata;
namespace json = llvm::json;

namespace {

template <typename Clause>
const Clause *findClause(OpenACCConstructStmt &directive) {
  for (const OpenACCClause *clause : directive.clauses()) {
    if (isa<OpenACCDeviceTypeClause>(clause))
      break;
    if (const auto *found = dyn_cast<Clause>(clause))
      return found;
  }
  return nullptr;
}

/// `parallel`, `serial` or `kernels`.
std::string computeName(OpenACCConstructStmt &construct) {
  return StringRef(llvm::to_string(construct.getDirectiveKind()))
      .split(' ')
      .first.str();
}

/// The loops of a perfect nest, up to `depth` of them.
SmallVector<Stmt *> nestOf(Stmt *loop, unsigned depth) {
  SmallVector<Stmt *> nest = {loop};
  while (nest.size() < depth) {
    Stmt *inner = (*bodyOf(nest.back()))->IgnoreContainers();
    if (!bodyOf(inner))
      break;
    nest.push_back(inner);
  }
  return nest;
}

/// OpenACC computes a trip count once, so no store in the loop can change it.
void evaluateBoundsAhead(Frame &frame, ArrayRef<Stmt *> nest) {
  SmallVector<VarDecl *> counters;
  auto evaluate = [&](Stmt *&operand) {
    auto *value = cast<Expr>(operand);
    auto isCounter = [&](auto &it) { return is_contained(counters, it.first); };
    if (value->getType()->isScalarType() &&
        !value->isEvaluatable(frame.builder.context()) &&
        none_of(Uses(value).variables, isCounter))
      operand = frame.builder.save(frame.ahead, value);
  };
  for (Stmt *each : nest) {
    Expr *counter = counterOf(each);
    if (!counter || !isa<DeclRefExpr>(counter))
      return;
    counters.push_back(baseVariable(counter));
    auto *loop = cast<ForStmt>(each);
    if (auto *declarations = dyn_cast_or_null<DeclStmt>(loop->getInit());
        declarations && !declarations->isSingleDecl())
      return;
    if (auto *test = dyn_cast_or_null<BinaryOperator>(loop->getCond());
        test && test->isComparisonOp())
      for (Stmt *&operand : test->children())
        evaluate(operand);
    if (auto *step = dyn_cast<CompoundAssignOperator>(loop->getInc()))
      evaluate(*std::next(step->child_begin()));
  }
}

/// The call that `set default_async` stands for, if openacc.h is included.
Stmt *setDefaultQueue(const Builder &b, OpenACCConstructStmt &directive) {
  const auto *clause = findClause<OpenACCDefaultAsyncClause>(directive);
  LookupResult found(b.sema, &b.context().Idents.get("acc_set_default_async"),
                     b.location, Sema::LookupOrdinaryName);
  b.sema.LookupQualifiedName(found, b.context().getTranslationUnitDecl());
  if (!clause || !found.isSingleResult())
    return &directive;
  Expr *queue =
      b.convert(const_cast<Expr *>(clause->getIntExpr()), b.context().IntTy);
  Expr *callee = b.sema.BuildDeclarationNameExpr({}, found, false).get();
  Stmt *call =
      b.sema.BuildCallExpr(nullptr, callee, b.location, queue, b.location)
          .get();
  const auto *test = findClause<OpenACCIfClause>(directive);
  if (!test)
    return call;
  return IfStmt::Create(b.context(), b.location, IfStatementKind::Ordinary,
                        nullptr, nullptr,
                        const_cast<Expr *>(test->getConditionExpr()),
                        b.location, b.location, call);
}

StringRef meaningOnHost(OpenACCDirectiveKind kind) {
  switch (kind) {
  case OpenACCDirectiveKind::Atomic:
    return "the access is atomic";
  case OpenACCDirectiveKind::Wait:
    return "every construct has ended before the program goes on";
  case OpenACCDirectiveKind::Cache:
    return "the processor's caches hold the data unasked";
  case OpenACCDirectiveKind::Init:
  case OpenACCDirectiveKind::Shutdown:
  case OpenACCDirectiveKind::Set:
    return "the host is the only device";
  default:
    return "no data moves, since the host's memory is shared";
  }
}

} // namespace

Directive &Rewriter::directiveOf(OpenACCConstructStmt &directive) {
  return directives.at(directive.getBeginLoc(),
                       "#pragma acc " +
                           llvm::to_string(directive.getDirectiveKind()));
}

json::Object Rewriter::describe(OpenACCConstructStmt &directive, StringRef name,
                                const Clauses &clauses, const Frame &frame) {
  json::Object fields = directives.identify(directiveOf(directive));
  fields["name"] = name.str();
  fields["clauses"] = json::Array(clauses.list);
  if (!frame.inOrder.empty())
    fields["in_order"] = frame.inOrder;
  return fields;
}

void Rewriter::rewriteDirective(Stmt *&statement,
                                OpenACCConstructStmt &directive) {
  Builder b = builder.at(directive.getBeginLoc());
  llvm::SaveAndRestore saved(context);
  for (const OpenACCClause *clause : directive.clauses())
    if (const auto *list = dyn_cast<OpenACCClauseWithVarList>(clause);
        list && copiedBy(*clause).empty())
      for (Expr *listed : list->getVarList())
        context.mapped.insert(baseVariable(listed));
  if (const auto *clause = findClause<OpenACCDefaultClause>(directive))
    context.byDefault = clause->getDefaultClauseKind();

  if (isa<OpenACCComputeConstruct, OpenACCCombinedConstruct>(directive))
    return rewriteCompute(statement, directive);
  if (isa<OpenACCLoopConstruct>(directive)) {
    Statements all;
    Clauses clauses(b, directive.clauses(), all);
    Stmt *loop = *directive.child_begin();
    rewriteLoopDirective(loop, directive, clauses);
    all.push_back(loop);
    statement = b.block(all);
    return;
  }
  if (Compiler::hasDevices() &&
      !isa<OpenACCAtomicConstruct, OpenACCCacheConstruct>(directive))
    return rewriteData(statement, directive);
  directiveOf(directive).decide("applied",
                                meaningOnHost(directive.getDirectiveKind()));
  rewriteChildren(statement);
  if (auto *atomic = dyn_cast<OpenACCAtomicConstruct>(statement))
    statement = expandAtomic(b, *atomic);
  else if (isa<OpenACCSetConstruct>(directive))
    statement = setDefaultQueue(b, directive);
}

void Rewriter::rewriteData(Stmt *&statement, OpenACCConstructStmt &directive) {
  Builder b = builder.at(directive.getBeginLoc());
  OpenACCDirectiveKind kind = directive.getDirectiveKind();
  directiveOf(directive).decide("applied", "the runtime does it on a device");
  Statements all;
  DataDirective data(b, directive.clauses(), all);
  if (isa<OpenACCInitConstruct, OpenACCShutdownConstruct, OpenACCSetConstruct>(
          directive)) {
    data.control(kind);
    statement = b.block(all);
    return;
  }
  auto *wait = dyn_cast<OpenACCWaitConstruct>(&directive);
  Expr *depth =
      wait ? data.openWait(*wait)
           : data.open(StringRef(llvm::to_string(kind)).split(' ').first.str());
  data.begin();
  if (!isa<OpenACCDataConstruct, OpenACCHostDataConstruct>(directive)) {
    all.push_back(data.close(depth));
  } else {
    Stmt *&body = *directive.child_begin();
    all.push_back(data.closeOnExit(depth));
    if (Frame frame{b, 0, {&body}}; isa<OpenACCHostDataConstruct>(directive))
      data.useDevice(frame);
    rewrite(body);
    all.push_back(body);
  }
  statement = b.block(all);
}

void Rewriter::rewriteDeclare(Stmt *&statement, OpenACCDeclareDecl &directive) {
  Builder b = builder.at(directive.getBeginLoc());
  Statements all;
  DataDirective data(b, directive.clauses(), all);
  Expr *depth = data.open("data");
  data.begin();
  all.push_back(depth);
  statement = data.closeOnExit(
      new (b.context()) StmtExpr(cast<CompoundStmt>(b.block(all)),
                                 depth->getType(), b.location, b.location, 0));
}

void Rewriter::copyScalars(Frame &frame, OpenACCConstructStmt &construct,
                           const Uses &uses) {
  bool isKernels = computeName(construct) == "kernels";
  for (auto [variable, use] : uses.variables) {
    bool isMapped =
        context.mapped.contains(variable) || declared.contains(variable);
    bool isCopied = false;
    for (const OpenACCClause *clause : construct.clauses())
      for (Expr *listed : copiedBy(*clause))
        isCopied |= baseVariable(listed) == variable &&
                    isa<DeclRefExpr>(listed->IgnoreParenImpCasts()) &&
                    (isa<OpenACCComputeConstruct>(construct) ||
                     !isa<OpenACCPrivateClause>(clause));
    if (context.byDefault == OpenACCDefaultClauseKind::None && !isMapped &&
        !use.isListed && !use.isCounter && !variable->isImplicit())
      builder.at(use.reference->getLocation())
          .error("'" + variable->getName() +
                 "' is in no data clause, which default(none) requires");
    QualType type = variable->getType();
    if (isCopied || !type->isScalarType() || type.isVolatileQualified() ||
        type->isVariablyModifiedType())
      continue;
    // A section maps what a pointer points to, and not the pointer.
    bool isShared = isKernels || (isMapped && !type->isPointerType());
    // A global counter would seem to be needed after every construct.
    isShared &= !use.isCounter || variable->hasLocalStorage();
    bool mayBeAliased =
        !isUnaliased(variable) &&
        (uses.hasCalls ||
         uses.indirectTypes.contains(type.getCanonicalType().getTypePtr()));
    copyScalar(frame, variable, use, isShared, mayBeAliased);
  }
}

/// The scalars that all gangs share, and that `loop` both reads and lets a
/// callee write.
json::Array Rewriter::exposedScalars(Stmt *loop) const {
  bool isKernels =
      context.compute && computeName(*context.compute) == "kernels";
  json::Array names;
  for (auto [variable, use] : Uses(loop).variables)
    if (use.isExposed && use.isRead && !use.isAtomic &&
        variable->getType()->isScalarType() &&
        (isKernels || context.outer.contains(variable) ||
         !variable->hasLocalStorage()))
      names.push_back(variable->getName());
  return names;
}

void Rewriter::rewriteCompute(Stmt *&statement,
                              OpenACCConstructStmt &construct) {
  Builder b = builder.at(construct.getBeginLoc());
  bool isCombined = isa<OpenACCCombinedConstruct>(construct);
  Stmt *&body = *construct.child_begin();
  Frame frame{b, Builder::newId(), {&body}};
  Uses uses(&construct);
  DataDirective data(b, construct.clauses(), frame.ahead);
  Expr *depth = nullptr;
  if (Compiler::hasDevices()) {
    depth =
        data.open(computeName(construct) == "kernels" ? "kernels" : "parallel");
    data.introduce(body, uses,
                   context.byDefault == OpenACCDefaultClauseKind::Present);
    data.begin();
  }
  Clauses clauses(b, construct.clauses(), frame.ahead);
  for (const OpenACCClause *clause : construct.clauses())
    if (!isCombined || isFirstPrivate(*clause))
      copyVariables(frame, *clause, {}, [](VarDecl *) { return false; });
  // The clauses of a combined construct's loop name the construct's copies.
  for (const OpenACCClause *clause : construct.clauses())
    if (isCombined && !isFirstPrivate(*clause) && !copiedBy(*clause).empty())
      for (Stmt *&listed : const_cast<OpenACCClause *>(clause)->children())
        frame.scope.push_back(&listed);
  copyScalars(frame, construct, uses);

  context.compute = &construct;
  context.inOrder = &frame.inOrder;
  context.isInRegion = true;
  context.namesLoops |= llvm::is_contained(
      {OpenACCDirectiveKind::Kernels, OpenACCDirectiveKind::KernelsLoop},
      construct.getDirectiveKind());
  context.outer.clear();
  context.outer.insert_range(make_first_range(uses.variables));
  if (isCombined)
    rewriteLoopDirective(body, construct, clauses);
  else
    rewrite(body);

  frame.head.push_back(body);
  frame.head.append(frame.tail);
  frame.ahead.push_back(
      enclose(b.block(frame.head), MarkerKind::Construct, frame.id,
              describe(construct, computeName(construct), clauses, frame),
              clauses.operands));
  frame.ahead.append(frame.after);
  if (depth)
    frame.ahead.push_back(data.close(depth));
  statement = b.block(frame.ahead);
}

void Rewriter::rewriteLoopDirective(Stmt *&loop,
                                    OpenACCConstructStmt &directive,
                                    const Clauses &clauses) {
  hasLoopDirective = true;
  Builder b = builder.at(directive.getBeginLoc());
  if (!bodyOf(loop))
    return b.error("this directive needs a 'for' loop");
  SmallVector<Stmt *> nest = nestOf(loop, clauses.depth);
  Frame frame{b, Builder::newId(), {bodyOf(nest.back())}};
  bool isInOrder = findClause<OpenACCSeqClause>(directive);
  bool isPromised =
      findClause<OpenACCIndependentClause>(directive) ||
      (!isInOrder && !findClause<OpenACCAutoClause>(directive) &&
       (!context.compute || computeName(*context.compute) == "parallel"));

  // A counter is private. One that nothing else can reach is so already.
  SmallVector<Expr *> counters;
  for (Stmt *each : nest)
    if (Expr *counter = counterOf(each)) {
      counters.push_back(counter);
      VarDecl *variable = baseVariable(counter);
      auto isListed = [&](const OpenACCClause *clause) {
        return any_of(copiedBy(*clause), [&](Expr *listed) {
          return areSame(b.context(), listed->IgnoreParenImpCasts(), counter);
        });
      };
      if (counter->getType()->isScalarType() &&
          (!variable || Uses(loop).variables.contains(variable)) &&
          (any_of(directive.clauses(), isListed) ||
           (!isInOrder && !isUnaliased(variable)))) {
        Frame whole{b, frame.id, {&loop}};
        if (whole.canReplace(counter))
          counter = shadow(whole, frame.ahead, counter, counter);
        frame.inOrder += whole.inOrder;
      }
      // A reference to it, as for `push_back(i)`, must not hide the trip count.
      pragmata::Use use =
          Uses(*frame.scope[0]).variables.lookup(baseVariable(counter));
      if (!isInOrder && use.isAddressed && !use.isWritten &&
          counter->getType()->isScalarType() && frame.inOrder.empty())
        shadow(frame, frame.head, counter, counter);
    }
  if (isPromised)
    evaluateBoundsAhead(frame, nest);

  auto isLocal = [&](VarDecl *variable) {
    return isUnaliased(variable) && !context.outer.contains(variable);
  };
  for (const OpenACCClause *clause : directive.clauses())
    if (isa<OpenACCPrivateClause>(clause) ||
        (isa<OpenACCReductionClause>(clause) && !isInOrder))
      copyVariables(frame, *clause, counters, isLocal);
  if (context.inOrder && context.inOrder->empty())
    *context.inOrder = frame.inOrder;
  if (!frame.head.empty()) {
    frame.head.push_back(*frame.scope[0]);
    *frame.scope[0] = b.block(frame.head);
  }
  json::Object fields = describe(directive, "loop", clauses, frame);
  fields["exposed"] = exposedScalars(loop);
  rewriteLoop(loop,
              LoopDirective{std::move(fields), clauses.operands, frame.id});
  frame.ahead.push_back(loop);
  frame.ahead.append(frame.after);
  loop = b.block(frame.ahead);
}
