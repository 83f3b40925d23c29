// Marks the loops that have hints or a directive, or that are DO CONCURRENT.

#include "Automatic.h"
#include "Compiler.h"
#include "Concurrent.h"
#include "Rewriter.h"

#include "flang/Parser/tools.h"

using namespace pragmata;
using namespace pragmata::fortran;
namespace json = llvm::json;

namespace {

parser::DoConstruct *loopOf(parser::ExecutionPartConstruct &statement) {
  return const_cast<parser::DoConstruct *>(
      parser::Unwrap<parser::DoConstruct>(statement));
}

/// Its DO variable, or its only index.
const parser::Name *counterOf(const parser::DoConstruct &loop) {
  const std::optional<parser::LoopControl> &control = loop.GetLoopControl();
  if (loop.IsDoNormal())
    return &std::get<parser::LoopControl::Bounds>(control->u).name.thing;
  if (!loop.IsDoConcurrent())
    return nullptr;
  auto &header =
      std::get<0>(std::get<parser::LoopControl::Concurrent>(control->u).t);
  return &std::get<0>(std::get<1>(header.t).front().t);
}

/// The loop that is all of the body of `outer`, apart from CONTINUE.
parser::DoConstruct *onlyLoopIn(parser::DoConstruct &outer) {
  parser::Block &body = std::get<parser::Block>(outer.t);
  auto isContinue = [](auto &it) {
    return parser::Unwrap<parser::ContinueStmt>(it);
  };
  return !body.empty() && llvm::all_of(llvm::drop_begin(body), isContinue)
             ? loopOf(body.front())
             : nullptr;
}

/// Whether only one word of the stack holds `variable`.
bool isLocalScalar(const semantics::Symbol &variable) {
  const semantics::DeclTypeSpec *type = variable.GetType();
  return variable.Rank() == 0 && type && type->AsIntrinsic() &&
         type->category() != semantics::DeclTypeSpec::Character &&
         !semantics::IsAllocatableOrPointer(variable);
}

} // namespace

Names fortran::countersIn(const parser::Block &block) {
  Names counters, used = namesIn(block);
  forEach<parser::DoConstruct>(block, [&](const parser::DoConstruct &loop) {
    if (loop.IsDoNormal() && used.contains(ultimateOf(*counterOf(loop))))
      counters.try_emplace(ultimateOf(*counterOf(loop)), *counterOf(loop));
  });
  return counters;
}

void Rewriter::addHints(Marks &marks, std::vector<Hint> own,
                        parser::CharBlock place, const Names &used) {
  const semantics::Scope &scope = source.context().FindScope(place);
  for (Hint &hint : own) {
    bool sharesStorage = false;
    for (json::Value &clause : hint.clauses) {
      llvm::StringRef name = *clause.getAsObject()->getString("name");
      marks.directive.hasSimdReduction |= name == "reduction";
      for (json::Value &argument :
           *clause.getAsObject()->getArray("arguments")) {
        json::Value &value = (*argument.getAsObject())["value"];
        std::string word = value.getAsString().value_or("").str();
        const semantics::Symbol *symbol = scope.FindSymbol(word);
        symbol = symbol ? &symbol->GetUltimate() : nullptr;
        if (llvm::is_contained({"private", "lastprivate", "reduction"}, name)) {
          sharesStorage |= !symbol || !isLocalScalar(*symbol);
        } else if (name == "pack" && used.contains(symbol) &&
                   symbol->Rank() > 0) {
          value = marks.address({Listed::Packed, word}, used.lookup(symbol));
        } else if (symbol && semantics::IsNamedConstant(*symbol)) {
          if (auto count = evaluate::ToInt64(
                  symbol->get<semantics::ObjectEntityDetails>().init()))
            value = *count;
        }
      }
    }
    json::Object fields = hint.row->identify();
    fields["name"] = hint.name;
    fields["clauses"] = std::move(hint.clauses);
    fields["shares_storage"] = sharesStorage;
    marks.directive.hints.push_back(std::move(fields));
    context.namesLoops |= hint.name == "pragmata loop";
  }
}

/// `block` holds only the loop. It has a directive if it has a `row`, and that
/// is implied if it has no `clauses`.
parser::Block Rewriter::rewriteLoop(parser::Block &&block, Row *row,
                                    parser::AccClauseList *clauses,
                                    Share share) {
  parser::DoConstruct &loop = *loopOf(block.front());
  parser::CharBlock place = std::get<0>(loop.t).source;
  std::optional<parser::Label> label =
      std::exchange(std::get<0>(loop.t).label, {});
  Marks marks(source, place,
              {row ? Directive::Loop : Directive::Hints, row, "loop"});
  Directive &directive = marks.directive;
  directive.isImplied = !clauses;
  Names used = namesIn(block);
  unsigned depth =
      clauses ? addClauses(source, marks, *clauses, share, used) : 1;
  addHints(marks, hints.take(source.lineOf(place)), place, used);
  if (loop.IsDoConcurrent()) {
    depth = simplifyConcurrent(loop, marks);
    if (directive.has("tile"))
      row->decide("adjusted",
                  "tile: the indices of a DO CONCURRENT are collapsed instead");
    json::Array written = std::exchange(directive.clauses, {});
    for (json::Value &clause : written)
      if (!llvm::is_contained({"collapse", "tile"},
                              *clause.getAsObject()->getString("name")))
        directive.clauses.push_back(std::move(clause));
    json::Object collapse = bareClause("collapse");
    collapse["arguments"] = json::Array{json::Object{{"value", depth}}};
    if (depth > 1)
      directive.clauses.insert(directive.clauses.begin(), std::move(collapse));
  }
  if (const parser::Name *counter = counterOf(loop))
    directive.counter = counter->ToString();

  parser::DoConstruct *innermost = &loop;
  for (parser::DoConstruct *each = &loop; each && depth-- > 0;
       each = onlyLoopIn(*each)) {
    innermost = each;
    if (each->IsDoNormal())
      marks.list({Listed::Counter, counterOf(*each)->ToString()},
                 *counterOf(*each));
  }
  context.isInLoopDirective |= row != nullptr;
  context.isInConcurrent |= loop.IsDoConcurrent();
  // The loops between the two are rewritten too, since they may have hints.
  std::get<parser::Block>(innermost->t).push_front(marks.mark(Mark::Body));
  parser::Block &body = std::get<parser::Block>(loop.t);
  rewriteAll(body);
  body.push_front(marks.mark(Mark::Iteration));

  block = marks.enclose(std::move(block));
  if (label) {
    auto start = statementOf(parser::ActionStmt(parser::ContinueStmt()), place);
    start.label = label;
    block.emplace_front(parser::ExecutableConstruct(std::move(start)));
  }
  return std::move(block);
}

/// A procedure that may itself run on a gang starts no others.
bool Rewriter::startsOwnConstruct(parser::CharBlock concurrent) const {
  const semantics::Scope &unit = semantics::GetProgramUnitContaining(
      source.context().FindScope(concurrent));
  return sharesAllConcurrent && !context.compute && !context.isInOpenMP &&
         !semantics::IsPureProcedure(unit) &&
         !(unit.symbol() && innerProcedures.contains(unit.symbol()));
}

/// Puts a nest under `kernels` for `--auto`, if it is to have that.
std::optional<parser::Block>
Rewriter::rewriteAutomatically(parser::ExecutionPartConstruct &statement) {
  using Action = parser::Statement<parser::ActionStmt>;
  if (!Compiler::isAutomatic() || context.isInLoopDirective ||
      context.isInConcurrent || context.namesLoops || context.compute ||
      !isPlainNest(source, hints, statement))
    return std::nullopt;
  auto &construct = std::get<parser::ExecutableConstruct>(statement.u);
  parser::DoConstruct *loop = loopOf(statement);
  auto *action = std::get_if<Action>(&construct.u);
  parser::CharBlock place = loop ? std::get<0>(loop->t).source : action->source;
  // Each thread has its own exception flags.
  const std::string reader = "ieee_get_flag";
  bool readsFlags = source.context().FindScope(place).FindSymbol(reader);
  // A jump to a label would lead into the construct.
  if (!startsOwnConstruct(place) || readsFlags ||
      (loop ? std::get<0>(loop->t).label : action->label))
    return std::nullopt;
  Row &row = source.addRow(place);
  row.text = autoFlag;
  Marks marks(source, place, {Directive::Compute, &row, "kernels"});
  parser::Block block;
  block.push_back(std::move(statement));
  for (auto [variable, name] : countersIn(block))
    marks.list({Listed::Counter, name.ToString()}, name);
  context.compute = &marks.directive;
  context.sharesConcurrent = context.namesLoops = true;
  rewriteAll(block);
  block.push_front(marks.mark(Mark::Body));
  return marks.enclose(std::move(block));
}

std::optional<parser::Block>
Rewriter::rewritePlainLoop(parser::ExecutionPartConstruct &statement) {
  parser::DoConstruct *loop = loopOf(statement);
  if (!loop)
    return std::nullopt;
  parser::CharBlock place = std::get<0>(loop->t).source;
  bool isOutermost = loop->IsDoConcurrent() && !context.isInLoopDirective;
  bool isAlone =
      isOutermost && !context.isInConcurrent && startsOwnConstruct(place);
  bool isShared = isOutermost && context.sharesConcurrent;
  if (!isAlone && !isShared && !hints.precede(source.lineOf(place)) &&
      !(context.namesLoops && counterOf(*loop))) {
    context.isInConcurrent |= loop->IsDoConcurrent();
    if (loop->IsDoConcurrent() &&
        (context.compute || context.isInLoopDirective))
      dropReductions(*loop);
    return std::nullopt;
  }
  parser::Block block;
  block.push_back(std::move(statement));
  if (!isAlone)
    return rewriteLoop(std::move(block),
                       isShared ? context.compute->row : nullptr, nullptr,
                       Share::All);
  Row &row = source.addRow(place);
  Marks marks(source, place, {Directive::Compute, &row, "kernels"});
  context.compute = &marks.directive;
  block = rewriteLoop(std::move(block), &row, nullptr, Share::All);
  // A label stays ahead of all marks.
  parser::Block all;
  if (parser::Unwrap<parser::ContinueStmt>(block.front()))
    all.splice(all.end(), block, block.begin());
  block.push_front(marks.mark(Mark::Body));
  all.splice(all.end(), marks.enclose(std::move(block)));
  return all;
}
