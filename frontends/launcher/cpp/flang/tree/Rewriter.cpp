#include "Rewriter.h"

#include "Compiler.h"
#include "Concurrent.h"
#include "Data.h"
#include "Procedures.h"

#include "flang/Parser/tools.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace pragmata;
using namespace pragmata::fortran;
using Clause = parser::AccClause;

namespace {

constexpr llvm::StringLiteral nothingMoves =
    "no data moves, since the host's memory is shared";

llvm::StringRef onDeviceOr(llvm::StringRef onHost) {
  return Compiler::hasDevices() ? "the runtime does it on a device" : onHost;
}

/// The launcher sets it for -stdpar.
constexpr const char *stdparVariable = "PRAGMATA_STDPAR";

parser::Block blockOf(std::optional<parser::DoConstruct> &loop) {
  parser::Block block;
  block.push_back(constructOf(std::move(*loop)));
  return block;
}

parser::ExecutionPartConstruct
constructOf(parser::Statement<parser::AssignmentStmt> &assignment) {
  auto statement = statementOf(
      parser::ActionStmt(Fortran::common::Indirection<parser::AssignmentStmt>(
          std::move(assignment.statement))),
      assignment.source);
  statement.label = assignment.label;
  return parser::ExecutionPartConstruct(
      parser::ExecutableConstruct(std::move(statement)));
}

/// Whether a `parallel` construct has several gangs, or may as well have them.
/// If not, its DO CONCURRENT loops may rely on one another.
bool hasGangs(const parser::AccClauseList &clauses, const parser::Block &body) {
  bool hasLoop = false;
  forEach<parser::AccBeginLoopDirective>(body, [&](auto &loop) {
    hasLoop |= !findClause<Clause::Seq>(std::get<1>(loop.t));
  });
  // A routine with gang loops counts too.
  forEach<parser::CallStmt>(body, [&](auto &) { hasLoop = true; });
  return hasLoop || findClause<Clause::NumGangs>(clauses) ||
         (body.size() == 1 &&
          parser::Unwrap<parser::DoConstruct>(body.front()) &&
          parser::Unwrap<parser::DoConstruct>(body.front())->IsDoConcurrent());
}

} // namespace

std::unique_ptr<TreeEditor>
TreeEditor::create(Fortran::frontend::CompilerInstance &flang,
                   Directives &directives) {
  return std::make_unique<Rewriter>(Source{flang, directives});
}

void Rewriter::prepare() {
  checkModules(source);
  hints.collect(source);
  sharesAllConcurrent = detached.detach(source) || getenv(stdparVariable) ||
                        Compiler::isAutomatic();
}

void Rewriter::mark() {
  forEach<parser::OpenACCDeclarativeConstruct>(source.tree(),
                                               [&](auto &it) { declare(it); });
  if (!sharesAllConcurrent && source.directives.rows.empty())
    return;
  detached.reattach(source);
  if (source.flang.getDiagnostics().hasErrorOccurred())
    return;
  innerProcedures = describeProcedures(source);
  if (Compiler::hasDevices())
    findDeclaredData();
  forEach<parser::SpecificationPart>(source.tree(), [](auto &part) {
    std::get<std::list<parser::OpenACCDeclarativeConstruct>>(part.t).clear();
    auto isDirective = [](auto &it) {
      return parser::Unwrap<parser::OpenACCDeclarativeConstruct>(it);
    };
    std::get<parser::ImplicitPart>(part.t).v.remove_if(isDirective);
    std::get<std::list<parser::DeclarationConstruct>>(part.t).remove_if(
        isDirective);
  });
  rewriteWithin(&source.tree());
  hints.refuseRest();
}

void Rewriter::rewriteWithin(Node root) {
  walk(root, [&](Node node) {
    auto *block = std::get_if<parser::Block *>(&node);
    if (!block)
      return true;
    rewriteAll(**block);
    if (auto own = declaredFor.extract(*block))
      for (auto &[place, row, clauses] : llvm::reverse(own.mapped()))
        **block = encloseData(place, *row, "data", clauses, std::move(**block));
    return false;
  });
}

void Rewriter::findDeclaredData() {
  std::vector<Declared> pending;
  walk(&source.tree(), [&](Node node) {
    if (auto *block = std::get_if<parser::Block *>(&node);
        block && !pending.empty()) {
      if (llvm::any_of(**block, [](auto &it) {
            return parser::Unwrap<parser::EntryStmt>(it);
          }))
        source.error(pending[0].place,
                     "a procedure with an ENTRY cannot keep data on a device");
      declaredFor[*block] = std::exchange(pending, {});
    }
    auto *directive = std::get_if<parser::OpenACCDeclarativeConstruct *>(&node);
    auto *data =
        directive ? std::get_if<parser::OpenACCStandaloneDeclarativeConstruct>(
                        &(*directive)->u)
                  : nullptr;
    if (!data)
      return true;
    Row *row = rowsOfDeclares.lookup(data);
    declareGlobals(source, *row, std::get<1>(data->t));
    const semantics::Scope &scope = source.context().FindScope(data->source);
    const auto *procedure =
        scope.symbol()
            ? scope.symbol()->detailsIf<semantics::SubprogramDetails>()
            : nullptr;
    if (procedure ? !procedure->isInterface()
                  : llvm::is_contained({semantics::Scope::Kind::MainProgram,
                                        semantics::Scope::Kind::BlockConstruct},
                                       scope.kind()))
      pending.push_back({data->source, row, std::move(std::get<1>(data->t))});
    return true;
  });
}

parser::Block Rewriter::encloseData(parser::CharBlock place, Row &row,
                                    llvm::StringRef kind,
                                    parser::AccClauseList &clauses,
                                    parser::Block &&body) {
  Marks marks(source, place, {Directive::DataOnly, &row});
  addData(source, marks, kind, clauses);
  return marks.enclose(std::move(body));
}

void Rewriter::declare(parser::OpenACCDeclarativeConstruct &directive) {
  if (auto *routine =
          std::get_if<parser::OpenACCRoutineConstruct>(&directive.u)) {
    Row &row = source.addRow(routine->source);
    row.decide("applied", "its loops use the gangs and lanes of their caller");
    if (findClause<Clause::Bind>(std::get<2>(routine->t)) &&
        !Compiler::hasDevices())
      row.decide(
          "applied",
          "bind: the host is the only device, and calls the routine itself");
    return;
  }
  auto &data =
      std::get<parser::OpenACCStandaloneDeclarativeConstruct>(directive.u);
  (rowsOfDeclares[&data] = &source.addRow(data.source))
      ->decide("applied", onDeviceOr(nothingMoves));
  forEach<parser::AccObjectList>(directive, [&](auto &objects) {
    declared.insert_range(variablesOf(source, objects));
  });
}

void Rewriter::rewriteAll(parser::Block &block) {
  for (auto each = block.begin(); each != block.end();) {
    llvm::SaveAndRestore saved(context);
    if (std::optional<parser::Block> replacement = rewrite(*each)) {
      block.splice(each, *replacement);
      each = block.erase(each);
    } else {
      context.isInOpenMP |=
          parser::Unwrap<parser::OpenMPConstruct>(*each) != nullptr;
      rewriteWithin(&*each++);
    }
  }
}

void Rewriter::addMapped(const parser::AccClauseList &clauses) {
  auto add = [&](const parser::AccObjectList &objects) {
    context.mapped.insert_range(variablesOf(source, objects));
    everMapped.insert_range(variablesOf(source, objects));
  };
  if (const auto *clause = findClause<Clause::Default>(clauses))
    context.byDefault = clause->v.v;
  for (const Clause &clause : clauses.v)
    if (!std::holds_alternative<Clause::Private>(clause.u) &&
        !std::holds_alternative<Clause::Firstprivate>(clause.u) &&
        !std::holds_alternative<Clause::Reduction>(clause.u))
      forEach<parser::AccObjectList>(clause, add);
}

std::optional<parser::Block>
Rewriter::rewrite(parser::ExecutionPartConstruct &statement) {
  auto *construct = const_cast<parser::OpenACCConstruct *>(
      parser::Unwrap<parser::OpenACCConstruct>(statement));
  if (construct)
    return std::visit([&](auto &kind) { return rewrite(kind); }, construct->u);
  std::optional<parser::Block> nest = rewriteAutomatically(statement);
  return nest ? std::move(nest) : rewritePlainLoop(statement);
}

bool Rewriter::isMapped(const semantics::Symbol &variable) const {
  return context.mapped.contains(&variable) || declared.contains(&variable) ||
         variable.test(semantics::Symbol::Flag::AccDeclare);
}

void Rewriter::checkDefaultNone(const parser::AccClauseList &clauses,
                                const parser::Block &body) const {
  llvm::DenseSet<const semantics::Symbol *> known;
  auto add = [&](const parser::AccObjectList &objects) {
    known.insert_range(variablesOf(source, objects));
  };
  forEach<parser::AccObjectList>(clauses, add);
  forEach<parser::AccObjectList>(body, add);
  known.insert_range(llvm::make_first_range(countersIn(body)));
  // Flang and NVHPC ask it only of arrays.
  for (auto [variable, name] : namesIn(body))
    if (variable->Rank() > 0 && !known.contains(variable) &&
        !isMapped(*variable) && !variable->has<semantics::AssocEntityDetails>())
      source.error(name.source,
                   "'" + name.ToString() +
                       "' is in no data clause, which default(none) requires");
}

void Rewriter::enterCompute(Marks &marks, parser::AccClauseList &clauses,
                            Share share, const parser::Block &body) {
  addMapped(clauses);
  if (context.byDefault == llvm::acc::DefaultValue::ACC_Default_none)
    checkDefaultNone(clauses, body);
  Names used = namesIn(body);
  context.mapped.insert_range(reducedIn(body));
  addClauses(source, marks, clauses, share, used);
  for (auto [variable, name] : used)
    if (variable->Rank() == 0 &&
        (isMapped(semantics::ResolveAssociations(*variable)) ||
         (Compiler::hasDevices() && marks.directive.name == "kernels" &&
          everMapped.contains(variable))))
      marks.list({Listed::Mapped, name.ToString()}, name);
  if (Compiler::hasDevices()) {
    addData(source, marks, marks.directive.name, clauses);
    addKnown(marks, used,
             context.byDefault == llvm::acc::DefaultValue::ACC_Default_present);
    addMembers(marks, used, body);
  }
  for (auto [variable, name] : countersIn(body))
    marks.list({Listed::Counter, name.ToString()}, name);
  context.compute = &marks.directive;
  context.namesLoops |= marks.directive.name == "kernels";
  context.sharesConcurrent =
      marks.directive.name == "kernels" ||
      (marks.directive.name == "parallel" && hasGangs(clauses, body));
}

parser::Block Rewriter::rewrite(parser::OpenACCBlockConstruct &construct) {
  auto &[begin, body, end] = construct.t;
  auto &[kind, clauses] = begin.t;
  Row &row = source.addRow(begin.source);
  if (kind.v == llvm::acc::ACCD_data || kind.v == llvm::acc::ACCD_host_data) {
    row.decide("applied", onDeviceOr(nothingMoves));
    addMapped(clauses);
    if (!Compiler::hasDevices()) {
      rewriteAll(body);
      return std::move(body);
    }
    Marks marks(source, begin.source, {Directive::DataOnly, &row});
    addData(source, marks, getOpenACCDirectiveName(kind.v), clauses);
    rewriteAll(body);
    return marks.enclose(std::move(body));
  }
  Marks marks(
      source, begin.source,
      {Directive::Compute, &row, getOpenACCDirectiveName(kind.v).str()});
  enterCompute(marks, clauses, Share::All, body);
  rewriteAll(body);
  body.push_front(marks.mark(Mark::Body));
  return marks.enclose(std::move(body));
}

parser::Block Rewriter::rewrite(parser::OpenACCCombinedConstruct &construct) {
  auto &[begin, loop, end] = construct.t;
  auto &[kind, clauses] = begin.t;
  Row &row = source.addRow(begin.source);
  Marks marks(source, begin.source,
              {Directive::Compute, &row,
               getOpenACCDirectiveName(kind.v).split(' ').first.str()});
  parser::Block body = blockOf(loop);
  enterCompute(marks, clauses, Share::OfCompute, body);
  body = rewriteLoop(std::move(body), &row, &clauses, Share::OfLoop);
  body.push_front(marks.mark(Mark::Body));
  return marks.enclose(std::move(body));
}

parser::Block Rewriter::rewrite(parser::OpenACCLoopConstruct &construct) {
  auto &[begin, loop, end] = construct.t;
  return rewriteLoop(blockOf(loop), &source.addRow(begin.source),
                     &std::get<1>(begin.t), Share::All);
}

parser::Block Rewriter::rewrite(parser::OpenACCAtomicConstruct &construct) {
  Row &row = source.addRow(construct.source);
  row.decide("applied", "the access is atomic");
  parser::Block body;
  using Assignment = parser::Statement<parser::AssignmentStmt>;
  walk(&construct, [&](Node node) {
    auto *assignment = std::get_if<Assignment *>(&node);
    if (assignment)
      body.push_back(::constructOf(**assignment));
    return !assignment;
  });
  bool isRead = std::holds_alternative<parser::AccAtomicRead>(construct.u);
  return Marks(source, construct.source,
               {isRead ? Directive::AtomicRead : Directive::AtomicChange, &row})
      .enclose(std::move(body));
}

parser::Block Rewriter::rewrite(parser::OpenACCStandaloneConstruct &directive) {
  auto &[kind, clauses] = directive.t;
  bool isOfDevices = llvm::is_contained(
      {llvm::acc::ACCD_init, llvm::acc::ACCD_shutdown, llvm::acc::ACCD_set},
      kind.v);
  Row &row = source.addRow(directive.source);
  row.decide("applied", onDeviceOr(isOfDevices ? "the host is the only device"
                                               : nothingMoves));
  if (Compiler::hasDevices()) {
    addMapped(clauses);
    return encloseData(directive.source, row,
                       getOpenACCDirectiveName(kind.v).split(' ').first,
                       clauses, {});
  }
  parser::Block calls;
  auto *queue = findClause<Clause::DefaultAsync>(clauses);
  if (!queue)
    return calls;
  calls.push_back(callOf(source, directive.source, "pragmata_set_default_async",
                         {}, &queue->v.thing.thing.value()));
  if (auto *test = findClause<Clause::If>(clauses))
    guard(calls,
          parser::ScalarLogicalExpr(
              parser::LogicalExpr(std::move(test->v.thing))),
          directive.source);
  return calls;
}

parser::Block Rewriter::rewrite(parser::OpenACCCacheConstruct &directive) {
  source.addRow(directive.source)
      .decide("applied", "the processor's caches hold the data unasked");
  return {};
}

parser::Block Rewriter::rewrite(parser::OpenACCWaitConstruct &directive) {
  Row &row = source.addRow(directive.source);
  row.decide(
      "applied",
      onDeviceOr("every construct has ended before the program goes on"));
  if (!Compiler::hasDevices())
    return {};
  Marks marks(source, directive.source, {Directive::DataOnly, &row});
  addData(source, marks, "wait", std::get<2>(directive.t));
  addWait(source, marks, std::get<1>(directive.t));
  return marks.enclose({});
}
