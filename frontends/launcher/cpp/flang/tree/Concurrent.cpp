#include "Concurrent.h"

#include "Clauses.h"

using namespace pragmata;
using namespace pragmata::fortran;
using Concurrent = parser::LoopControl::Concurrent;

namespace {

Concurrent &concurrentOf(parser::DoConstruct &loop) {
  auto &control = std::get<std::optional<parser::LoopControl>>(
      std::get<0>(loop.t).statement.t);
  return std::get<Concurrent>(control->u);
}

void moveLocality(Concurrent &concurrent, const Names &used, Marks &marks) {
  using Locality = parser::LocalitySpec;
  auto list = [&](std::list<parser::Name> &names, Listed listed) {
    for (parser::Name &name : names) {
      // Flang then takes it for the variable outside the loop.
      for (auto flag : {semantics::Symbol::Flag::LocalityLocal,
                        semantics::Symbol::Flag::LocalityLocalInit,
                        semantics::Symbol::Flag::LocalityReduce})
        name.symbol->set(flag, false);
      listed.name = name.ToString();
      auto isSame = [&](const Listed &other) {
        return other.name == listed.name;
      };
      if (used.contains(ultimateOf(name)) &&
          llvm::none_of(marks.directive.listed, isSame))
        marks.list(listed, name);
    }
  };
  for (Locality &each : std::exchange(std::get<1>(concurrent.t), {}))
    if (auto *local = std::get_if<Locality::Local>(&each.u))
      list(local->v, {Listed::Private, ""});
    else if (auto *initialized = std::get_if<Locality::LocalInit>(&each.u))
      list(initialized->v, {Listed::FirstPrivate, ""});
    else if (auto *reduce = std::get_if<Locality::Reduce>(&each.u))
      list(std::get<1>(reduce->t),
           {Listed::Reduction, "", operationOf(std::get<0>(reduce->t))});
}

/// Any order is allowed, so the index of the first subscripts goes innermost.
void sortInnermostFirst(std::list<parser::ConcurrentControl> &controls,
                        const parser::Block &body) {
  llvm::DenseMap<const semantics::Symbol *, std::pair<double, int>> positions;
  forEach<parser::ArrayElement>(body, [&](const parser::ArrayElement &element) {
    for (auto [position, subscript] : llvm::enumerate(element.subscripts))
      forEach<parser::Name>(subscript,
                            [&, at = position](const parser::Name &name) {
                              auto &[sum, count] = positions[ultimateOf(name)];
                              sum += static_cast<double>(at);
                              ++count;
                            });
  });
  auto meanOf = [&](const parser::ConcurrentControl &control) {
    auto [sum, count] = positions.lookup(ultimateOf(std::get<0>(control.t)));
    return count ? sum / count : HUGE_VAL;
  };
  controls.reverse();
  controls.sort(
      [&](auto &one, auto &other) { return meanOf(one) < meanOf(other); });
}

} // namespace

std::vector<const semantics::Symbol *>
fortran::reducedIn(const parser::Block &block) {
  std::vector<const semantics::Symbol *> reduced;
  forEach<parser::DoConstruct>(block, [&](parser::DoConstruct &loop) {
    if (!loop.IsDoConcurrent())
      return;
    for (parser::LocalitySpec &each : std::get<1>(concurrentOf(loop).t))
      if (auto *reduce = std::get_if<parser::LocalitySpec::Reduce>(&each.u))
        for (const parser::Name &name : std::get<1>(reduce->t))
          reduced.push_back(ultimateOf(name));
  });
  return reduced;
}

void fortran::dropReductions(parser::DoConstruct &loop) {
  std::get<1>(concurrentOf(loop).t).remove_if([](parser::LocalitySpec &each) {
    auto *reduce = std::get_if<parser::LocalitySpec::Reduce>(&each.u);
    if (reduce)
      for (parser::Name &name : std::get<1>(reduce->t))
        name.symbol->set(semantics::Symbol::Flag::LocalityReduce, false);
    return reduce;
  });
}

unsigned fortran::simplifyConcurrent(parser::DoConstruct &loop, Marks &marks) {
  parser::CharBlock place = std::get<0>(loop.t).source;
  auto &[type, controls, mask] = std::get<0>(concurrentOf(loop).t).t;
  parser::Block &body = std::get<parser::Block>(loop.t);
  if (mask)
    guard(body, *std::exchange(mask, std::nullopt), place);
  moveLocality(concurrentOf(loop), namesIn(body), marks);
  sortInnermostFirst(controls, body);

  // The loop as written goes innermost, where CYCLE finds its name.
  std::list<parser::ConcurrentControl> outer;
  outer.splice(outer.end(), controls, std::next(controls.begin()),
               controls.end());
  for (parser::ConcurrentControl &control : outer) {
    std::list<parser::ConcurrentControl> only;
    only.push_back(std::move(control));
    parser::ConcurrentHeader header(std::optional<parser::IntegerTypeSpec>(),
                                    std::move(only),
                                    std::optional<parser::ScalarLogicalExpr>());
    parser::NonLabelDoStmt start(
        std::optional<parser::Name>(), std::optional<parser::Label>(),
        std::optional(parser::LoopControl(
            Concurrent(std::move(header), std::list<parser::LocalitySpec>()))));
    parser::Block inner;
    inner.push_back(constructOf(std::move(loop)));
    loop = parser::DoConstruct(
        statementOf(std::move(start), place), std::move(inner),
        statementOf(parser::EndDoStmt(std::optional<parser::Name>()), place));
  }
  return outer.size() + 1;
}
