// Marks a loop that has pragmas or an OpenACC directive:
//
//   begin; for (...) { iteration(directives); body } end;

#include "Compiler.h"
#include "Pragmas.h"
#include "Rewriter.h"

#include "clang/AST/Attr.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using namespace pragmata;
namespace json = llvm::json;

namespace {

/// A variable or a member of `this` that `statement` uses.
Expr *findNamed(Stmt *statement, StringRef name) {
  ValueDecl *named = nullptr;
  if (auto *reference = dyn_cast<DeclRefExpr>(statement))
    named = reference->getDecl();
  else if (auto *member = dyn_cast<MemberExpr>(statement);
           member && isa<CXXThisExpr>(member->getBase()->IgnoreParenImpCasts()))
    named = member->getMemberDecl();
  if (named && named->getIdentifier() && named->getName() == name)
    return cast<Expr>(statement);
  Expr *found = nullptr;
  forEachChild(statement, [&](Stmt *child) {
    found = found ? found : findNamed(child, name);
  });
  return found;
}

} // namespace

void Rewriter::readConstants(AttributedStmt &statement) {
  for (const Attr *each : statement.getAttrs()) {
    const auto *attribute = dyn_cast<AnnotateAttr>(each);
    StringRef text = attribute ? attribute->getAnnotation() : "";
    int64_t number = 0;
    if (!text.consume_front(constantAnnotation) ||
        text.getAsInteger(10, number))
      continue;
    Expr *argument = *attribute->args_begin();
    Expr::EvalResult value;
    if (argument->getType()->isIntegralOrEnumerationType() &&
        argument->EvaluateAsInt(value, builder.context()))
      constants.insert_or_assign(number, value.Val.getInt().getExtValue());
    else
      builder.at(argument->getExprLoc())
          .error("the count of a loop pragma must be an integer constant");
  }
}

json::Object Rewriter::describe(const Directive &hint, Stmt *loop,
                                SmallVector<Expr *> &operands) {
  Builder b = builder.at(hint.location);
  json::Array clauses = hint.clauses;
  bool sharesStorage = false;
  for (json::Value &clause : clauses) {
    StringRef name = clause.getAsObject()->getString("name").value_or("");
    for (json::Value &argument : *clause.getAsObject()->getArray("arguments")) {
      json::Value &value = (*argument.getAsObject())["value"];
      if (const json::Object *deferred = value.getAsObject()) {
        value = constants.lookup_or(
            deferred->getInteger("constant").value_or(0), json::Value(1));
        continue;
      }
      StringRef word = value.getAsString().value_or("");
      Expr *named = findNamed(*bodyOf(loop), word);
      if (name == "private" && named && b.context().getLangOpts().OpenMP &&
          !named->getType()->isVariablyModifiedType() &&
          named->getType().isTrivialType(b.context())) {
        // Only OpenMP gives the clause a meaning, under which the original
        // keeps its value.
        Frame iteration{b, 0, {bodyOf(loop)}};
        if (!areSame(b.context(), named,
                     counterOf(loop) ? counterOf(loop) : b.number(0)) &&
            iteration.canReplace(named)) {
          shadow(iteration, iteration.head, named, nullptr);
          iteration.head.push_back(*bodyOf(loop));
          *bodyOf(loop) = b.block(iteration.head);
          continue;
        }
      }
      if (is_contained({"private", "lastprivate", "reduction"}, name))
        sharesStorage |=
            named ? !isUnaliased(baseVariable(named)) : word.contains('[');
      if (name != "pack")
        continue;
      if (!named || !b.load(named)->getType()->isPointerType() ||
          (baseVariable(named) &&
           !Uses(*bodyOf(loop)).variables.contains(baseVariable(named)))) {
        b.error("'pack' takes an array or a pointer that the loop uses and "
                "does not declare, and '" +
                word + "' is none");
        continue;
      }
      value = json::Object{{"operand", operands.size()}};
      operands.push_back(b.convert(named, b.context().VoidPtrTy));
    }
  }
  json::Object fields = directives.identify(hint);
  fields["name"] = hint.name;
  fields["clauses"] = std::move(clauses);
  fields["shares_storage"] = sharesStorage;
  return fields;
}

void Rewriter::rewriteLoop(Stmt *&loop, std::optional<LoopDirective> own) {
  ArrayRef<Directive *> hints;
  if (auto found = directives.hints.find(loop->getBeginLoc());
      found != directives.hints.end())
    hints = found->second;
  Expr *counter = counterOf(loop);
  VarDecl *variable = counter ? baseVariable(counter) : nullptr;
  if (!own && hints.empty() && !(context.namesLoops && variable))
    return rewriteChildren(loop);

  json::Array list;
  SmallVector<Expr *> operands;
  if (own) {
    list.push_back(std::move(own->fields));
    operands.assign(own->operands);
  }
  llvm::SaveAndRestore inRegion(context.isInRegion, true);
  llvm::SaveAndRestore namesLoops(context.namesLoops);
  for (Directive *hint : hints) {
    list.push_back(describe(*hint, loop, operands));
    context.namesLoops |=
        hint->name == "pragmata loop" || hint->name == autoFlag;
  }
  rewriteChildren(loop);

  unsigned id = own ? own->id : Builder::newId();
  Builder b = builder.at(loop->getBeginLoc());
  json::Object fields{{"directives", std::move(list)},
                      {"counter", variable ? variable->getName() : ""}};
  Stmt *&body = *bodyOf(loop);
  body = b.block(
      {b.mark(MarkerKind::Iteration, id, std::move(fields), operands), body});
  loop = enclose(loop, own ? MarkerKind::Loop : MarkerKind::Plain, id);
}
