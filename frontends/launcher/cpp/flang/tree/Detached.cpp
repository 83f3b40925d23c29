#include "Detached.h"

#include "Marks.h"

#include "flang/Parser/tools.h"

using namespace pragmata;
using namespace pragmata::fortran;
using Fortran::common::Indirection;
using Clause = parser::AccClause;
using Prefetch = parser::CompilerDirective::Prefetch;

namespace {

/// What all executable directives have, apart from `atomic`.
struct Parts {
  explicit Parts(parser::OpenACCConstruct &construct) {
    auto ofLoop = [&](auto &whole) {
      auto &[begin, own, end] = whole.t;
      place = begin.source, kind = std::get<0>(begin.t).v;
      clauses = &std::get<1>(begin.t), loop = &own;
    };
    std::visit(
        Fortran::common::visitors{
            [&](parser::OpenACCBlockConstruct &whole) {
              auto &[begin, own, end] = whole.t;
              place = begin.source, kind = std::get<0>(begin.t).v;
              clauses = &std::get<1>(begin.t), block = &own;
            },
            [&](parser::OpenACCLoopConstruct &whole) { ofLoop(whole); },
            [&](parser::OpenACCCombinedConstruct &whole) { ofLoop(whole); },
            [&](parser::OpenACCStandaloneConstruct &whole) {
              place = whole.source, kind = std::get<0>(whole.t).v;
              clauses = &std::get<1>(whole.t);
            },
            [&](parser::OpenACCWaitConstruct &whole) {
              place = whole.source, kind = llvm::acc::ACCD_wait;
              clauses = &std::get<2>(whole.t), awaited = &std::get<1>(whole.t);
            },
            [&](auto &whole) { place = whole.source; }},
        construct.u);
  }

  parser::CharBlock place;
  llvm::acc::Directive kind = llvm::acc::ACCD_unknown;
  parser::AccClauseList *clauses = nullptr;
  std::optional<parser::AccWaitArgument> *awaited = nullptr;
  parser::Block *block = nullptr;
  std::optional<parser::DoConstruct> *loop = nullptr;
};

template <typename T> T *as(parser::ExecutionPartConstruct &statement) {
  return const_cast<T *>(parser::Unwrap<T>(statement));
}

void checkClauses(const Source &source, const Parts &parts) {
  for (const Clause &clause : parts.clauses->v) {
    llvm::StringRef text(clause.source.begin(), clause.source.size());
    llvm::acc::Clause kind =
        llvm::acc::getOpenACCClauseKind(text.ltrim(", ").take_while(
            [](char it) { return llvm::isAlnum(it) || it == '_'; }));
    if (kind != llvm::acc::ACCC_unknown &&
        !llvm::acc::isAllowedClauseForDirective(parts.kind, kind,
                                                /*Version=*/33))
      source.error(clause.source,
                   "'" + getOpenACCClauseName(kind) + "' is no clause of '" +
                       getOpenACCDirectiveName(parts.kind) + "'");
  }
}

parser::ExecutionPartConstruct waitFor(std::list<parser::ScalarIntExpr> numbers,
                                       std::list<Clause> clauses,
                                       parser::CharBlock place) {
  parser::Verbatim keyword;
  keyword.source = place;
  parser::OpenACCWaitConstruct wait(
      std::move(keyword),
      std::optional(parser::AccWaitArgument(
          std::optional<parser::ScalarIntExpr>(), std::move(numbers))),
      parser::AccClauseList(std::move(clauses)));
  wait.source = place;
  return constructOf(parser::OpenACCConstruct(std::move(wait)));
}

Clause conditionOf(parser::Expr &value, parser::CharBlock place) {
  Clause test((Clause::If(parser::ScalarExpr(std::move(value)))));
  test.source = place;
  return test;
}

parser::Expr &conditionIn(parser::ExecutionPartConstruct &wait) {
  Clause &test =
      std::get<2>(as<parser::OpenACCWaitConstruct>(wait)->t).v.front();
  return std::get<Clause::If>(test.u).v.thing.value();
}

/// The condition of a compute construct's `self`. The parser takes a variable
/// there for a list.
parser::Expr *conditionOf(Clause::Self &self) {
  auto *list =
      self.v ? std::get_if<parser::AccObjectList>(&self.v->u) : nullptr;
  if (auto *flag = list ? std::get_if<parser::Designator>(&list->v.front().u)
                        : nullptr) {
    parser::CharBlock place = flag->source;
    parser::Expr value(std::move(*flag));
    value.source = place;
    self.v->u = std::optional(parser::ScalarLogicalExpr(
        parser::LogicalExpr(Indirection<parser::Expr>(std::move(value)))));
  }
  return const_cast<parser::Expr *>(parser::Unwrap<parser::Expr>(self.v));
}

} // namespace

parser::Block Detached::standInsFor(const Source &source,
                                    parser::OpenACCConstruct &&construct) {
  auto entry = std::make_unique<Entry>(Entry{std::move(construct), {}});
  Parts parts(entry->construct);
  if (parts.clauses)
    checkClauses(source, parts);
  std::list<Indirection<parser::Designator>> designators;
  std::list<parser::ScalarIntExpr> numbers;
  std::list<Clause> conditions;
  auto lend = [&](Node node) {
    if (auto *list = std::get_if<parser::AccObjectList *>(&node)) {
      for (parser::AccObject &object : (*list)->v)
        if (auto *designator = std::get_if<parser::Designator>(&object.u)) {
          entry->designators.push_back(designator);
          designators.emplace_back(std::move(*designator));
        }
      return false;
    }
    auto *value = std::get_if<parser::Expr *>(&node);
    if (value) {
      entry->numbers.push_back(*value);
      numbers.emplace_back(
          parser::IntExpr(Indirection<parser::Expr>(std::move(**value))));
    }
    return !value;
  };
  for (Clause *clause :
       parts.clauses
           ? llvm::to_vector(llvm::make_pointer_range(parts.clauses->v))
           : llvm::SmallVector<Clause *>()) {
    if (auto *test = std::get_if<Clause::If>(&clause->u);
        test && !entry->condition) {
      entry->condition = &test->v.thing.value();
      conditions.push_back(conditionOf(*entry->condition, clause->source));
    } else if (auto *self = std::get_if<Clause::Self>(&clause->u);
               self && parts.kind != llvm::acc::ACCD_update) {
      entry->onHost = conditionOf(*self);
    } else if (!test) {
      walk(clause, lend);
    }
  }
  if (parts.awaited && *parts.awaited) {
    auto &[device, queues] = (*parts.awaited)->t;
    if (device)
      lend(&device->thing.thing.value());
    for (parser::ScalarIntExpr &queue : queues)
      lend(&queue.thing.thing.value());
  }

  parser::Block all;
  parser::CompilerDirective prefetch((Prefetch(std::move(designators))));
  prefetch.source = entry->place = parts.place;
  all.push_back(constructOf(std::move(prefetch)));
  const auto *key = as<parser::OpenACCConstruct>(all.emplace_back(
      waitFor(std::move(numbers), std::move(conditions), parts.place)));
  if (entry->onHost) {
    std::list<Clause> own;
    own.push_back(conditionOf(*entry->onHost, parts.place));
    entry->second = as<parser::OpenACCConstruct>(
        all.emplace_back(waitFor({}, std::move(own), parts.place)));
  }
  if (parts.loop && *parts.loop)
    all.push_back(constructOf(*std::exchange(*parts.loop, std::nullopt)));
  if (parts.block) {
    all.splice(all.end(), *parts.block);
    entry->end = as<parser::OpenACCConstruct>(
        all.emplace_back(waitFor({}, {}, parts.place)));
  }
  entries[key] = std::move(entry);
  return all;
}

bool Detached::detach(const Source &source) {
  llvm::DenseSet<const parser::OpenACCConstruct *> own;
  bool hasAny = false;
  forEach<parser::Block>(source.tree(), [&](parser::Block &block) {
    for (auto each = block.begin(); each != block.end();) {
      auto *construct = as<parser::OpenACCConstruct>(*each);
      hasAny |= construct != nullptr;
      if (as<parser::AccEndCombinedDirective>(*each) ||
          as<parser::OpenACCEndConstruct>(*each)) {
        each = block.erase(each);
      } else if (!construct || own.contains(construct) ||
                 as<parser::OpenACCAtomicConstruct>(*each)) {
        ++each;
      } else {
        parser::Block standIns = standInsFor(source, std::move(*construct));
        const auto *wait =
            as<parser::OpenACCConstruct>(*std::next(standIns.begin()));
        own.insert_range(
            std::array{wait, entries[wait]->second, entries[wait]->end});
        block.splice(std::next(each), standIns);
        each = block.erase(each);
      }
    }
  });
  return hasAny;
}

/// `wait` becomes the directive again.
void Detached::restore(const Source &source, parser::Block &block,
                       parser::Block::iterator wait, Entry &entry) {
  for (auto [place, lent] :
       llvm::zip(entry.designators, as<Prefetch>(*std::prev(wait))->v))
    *place = std::move(lent.value());
  block.erase(std::prev(wait));
  auto &argument = std::get<1>(as<parser::OpenACCWaitConstruct>(*wait)->t);
  for (auto [place, lent] : llvm::zip(entry.numbers, std::get<1>(argument->t)))
    *place = std::move(lent.thing.thing.value());
  if (entry.condition)
    *entry.condition = std::move(conditionIn(*wait));
  if (entry.onHost) {
    *entry.onHost = std::move(conditionIn(*std::next(wait)));
    block.erase(std::next(wait));
  }

  Parts parts(entry.construct);
  auto next = std::next(wait);
  if (parts.block) {
    auto end = std::find_if(next, block.end(), [&](auto &statement) {
      return as<parser::OpenACCConstruct>(statement) == entry.end;
    });
    if (end == block.end())
      return source.error(
          entry.place, "a DO loop ends within this construct, or starts there "
                       "and ends outside");
    parts.block->splice(parts.block->end(), block, next, end);
    block.erase(end);
  } else if (parts.loop) {
    auto *loop = next == block.end() ? nullptr : as<parser::DoConstruct>(*next);
    if (!loop)
      return source.error(entry.place, "a DO loop must follow this directive");
    *parts.loop = std::move(*loop);
    block.erase(next);
  }
  *wait = constructOf(std::move(entry.construct));
}

void Detached::reattach(const Source &source) {
  forEach<parser::Block>(source.tree(), [&](parser::Block &block) {
    for (auto each = block.begin(); each != block.end(); ++each)
      if (auto entry = entries.extract(as<parser::OpenACCConstruct>(*each)))
        restore(source, block, each, *entry.mapped());
  });
}
