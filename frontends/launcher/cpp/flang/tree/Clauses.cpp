#include "Clauses.h"

#include "flang/Parser/tools.h"
#include "flang/Semantics/expression.h"

using namespace pragmata;
using namespace pragmata::fortran;
using Clause = parser::AccClause;
namespace json = llvm::json;

std::vector<const semantics::Symbol *>
fortran::membersOf(const Source &source, const parser::AccObject &object) {
  if (const auto *designator = std::get_if<parser::Designator>(&object.u))
    return {ultimateOf(parser::GetFirstName(*designator))};
  parser::CharBlock name = std::get<parser::Name>(object.u).source;
  std::vector<const semantics::Symbol *> members;
  for (const semantics::Scope *scope = &source.context().FindScope(name);
       !scope->IsTopLevel(); scope = &scope->parent())
    for (const auto &[ownName, symbol] : *scope)
      if (const semantics::Symbol *block =
              semantics::FindCommonBlockContaining(symbol->GetUltimate());
          block && block->name() == name)
        members.push_back(&symbol->GetUltimate());
  return members;
}

json::Value fortran::termOf(const Source &source, Marks &marks,
                            parser::Expr *value) {
  if (!value)
    return "*";
  auto constant = evaluate::ToInt64(evaluate::Fold(
      source.context().foldingContext(),
      evaluate::ExpressionAnalyzer(source.context()).Analyze(*value)));
  return constant ? *constant : marks.operand(*value);
}

namespace {

class ClauseReader {
public:
  ClauseReader(const Source &source, Marks &marks, Share share,
               const Names &used)
      : source(source), marks(marks), share(share), used(used) {}

  void read(Clause::Seq &) { add("seq", Share::OfLoop); }
  void read(Clause::Auto &) { add("auto", Share::OfLoop); }
  void read(Clause::Independent &) { add("independent", Share::OfLoop); }
  void read(Clause::Worker &clause) { addOptional("worker", clause.v); }
  void read(Clause::Vector &clause) { addOptional("vector", clause.v); }
  void read(Clause::Gang &clause) {
    add("gang", Share::OfLoop, [&] {
      if (clause.v)
        for (parser::AccGangArg &each : clause.v->v)
          std::visit([&](auto &kind) { addGangArgument(kind); }, each.u);
    });
  }
  void read(Clause::Collapse &clause) {
    add("collapse", Share::OfLoop, [&] {
      auto &[isForced, count] = clause.v.t;
      json::Value term = termOf(count);
      depth = std::max<unsigned>(depth, term.getAsInteger().value_or(1));
      addArgument(std::move(term), isForced ? "force" : "");
    });
  }
  void read(Clause::Tile &clause) {
    add("tile", Share::OfLoop, [&] {
      for (parser::AccTileExpr &size : clause.v.v)
        addArgument(termOf(std::get<0>(size.t)));
      depth = std::max<unsigned>(depth, arguments.size());
    });
  }
  void read(Clause::NumGangs &clause) {
    add("num_gangs", Share::OfCompute, [&] {
      for (parser::ScalarIntExpr &count : clause.v)
        addArgument(termOf(count));
    });
  }
  void read(Clause::NumWorkers &clause) {
    add("num_workers", Share::OfCompute,
        [&] { addArgument(termOf(clause.v)); });
  }
  void read(Clause::VectorLength &clause) {
    add("vector_length", Share::OfCompute,
        [&] { addArgument(termOf(clause.v)); });
  }
  void read(Clause::If &clause) {
    add("if", Share::OfCompute,
        [&] { addArgument(marks.operand(clause.v.thing.value())); });
  }
  void read(Clause::DeviceType &clause) {
    add("device_type", share, [&] {
      for (const parser::AccDeviceTypeExpr &each : clause.v.v)
        addArgument(each.v == Fortran::common::OpenACCDeviceType::Star
                        ? "*"
                        : llvm::StringRef(EnumToString(each.v)).lower());
    });
  }
  void read(Clause::Private &clause) {
    if (takes(Share::OfLoop))
      list({Listed::Private, ""}, clause.v);
  }
  void read(Clause::Firstprivate &clause) {
    if (takes(Share::OfCompute))
      list({Listed::FirstPrivate, ""}, clause.v);
  }
  void read(Clause::Reduction &clause) {
    auto &[operation, objects] = clause.v.t;
    if (takes(Share::OfLoop))
      list({Listed::Reduction, "", operationOf(operation)}, objects);
  }
  /// The rest is for `addData`.
  template <typename Other> void read(Other &) {}

  unsigned depth = 1;

private:
  bool takes(Share owner) const {
    return share == Share::All || share == owner;
  }

  void add(
      llvm::StringRef name, Share owner,
      llvm::function_ref<void()> addArguments = [] {}) {
    if (!takes(owner))
      return;
    addArguments();
    marks.directive.clauses.push_back(json::Object{
        {"name", name.str()}, {"arguments", std::exchange(arguments, {})}});
  }

  void addOptional(llvm::StringRef name,
                   std::optional<parser::ScalarIntExpr> &value) {
    add(name, Share::OfLoop, [&] {
      if (value)
        addArgument(termOf(*value));
    });
  }

  void addArgument(json::Value value, llvm::StringRef tag = "") {
    json::Object fields{{"value", std::move(value)}};
    if (!tag.empty())
      fields["tag"] = tag.str();
    arguments.push_back(std::move(fields));
  }

  void addGangArgument(parser::AccGangArg::Num &it) {
    addArgument(termOf(it.v), "num");
  }
  void addGangArgument(parser::AccGangArg::Dim &it) {
    addArgument(termOf(it.v), "dim");
  }
  void addGangArgument(parser::AccGangArg::Static &it) {
    addArgument(termOf(it.v.v), "static");
  }

  template <typename Wrapped> json::Value termOf(Wrapped &wrapped) {
    return fortran::termOf(source, marks, wrapped);
  }

  /// Whether `section` spells out the bounds that its array was declared with.
  bool isWhole(const parser::Designator &section) const {
    const auto *element = parser::Unwrap<parser::ArrayElement>(section);
    const auto *name =
        element ? std::get_if<parser::Name>(&element->base.u) : nullptr;
    const auto *array =
        name ? ultimateOf(*name)->detailsIf<semantics::ObjectEntityDetails>()
             : nullptr;
    if (!array || array->shape().size() != element->subscripts.size())
      return false;
    auto isBound = [&](const std::optional<parser::Subscript> &written,
                       const semantics::Bound &declared) {
      auto value =
          written
              ? evaluate::ExpressionAnalyzer(source.context()).Analyze(*written)
              : std::nullopt;
      auto *number =
          value ? std::get_if<semantics::SomeIntExpr>(&value->u) : nullptr;
      return !written ||
             (number &&
              declared.GetExplicit() ==
                  evaluate::Fold(
                      source.context().foldingContext(),
                      evaluate::ConvertToType<evaluate::SubscriptInteger>(
                          std::move(*number))));
    };
    return llvm::all_of(
        llvm::zip(element->subscripts, array->shape()), [&](auto pair) {
          auto &[subscript, axis] = pair;
          const auto *range =
              std::get_if<parser::SubscriptTriplet>(&subscript.u);
          return range && isBound(std::get<0>(range->t), axis.lbound()) &&
                 isBound(std::get<1>(range->t), axis.ubound()) &&
                 !std::get<2>(range->t);
        });
  }

  /// What the code does not use needs no copy.
  void list(Listed listed, parser::AccObjectList &objects) {
    for (parser::AccObject &object : objects.v) {
      auto *designator = std::get_if<parser::Designator>(&object.u);
      for (const semantics::Symbol *variable : membersOf(source, object)) {
        if (!used.contains(variable))
          continue;
        parser::Name name = used.lookup(variable);
        bool isPart = designator &&
                      !parser::Unwrap<parser::Name>(*designator) &&
                      !isWhole(*designator);
        listed.name = (isPart ? designator->source : name.source).ToString();
        isPart ? marks.list(listed, std::move(*designator))
               : marks.list(listed, name);
      }
    }
  }

  const Source &source;
  Marks &marks;
  Share share;
  const Names &used;
  json::Array arguments;
};

} // namespace

unsigned fortran::addClauses(const Source &source, Marks &marks,
                             parser::AccClauseList &clauses, Share share,
                             const Names &used) {
  ClauseReader reader(source, marks, share, used);
  for (Clause &clause : clauses.v)
    std::visit([&](auto &kind) { reader.read(kind); }, clause.u);
  return reader.depth;
}

std::vector<const semantics::Symbol *>
fortran::variablesOf(const Source &source,
                     const parser::AccObjectList &objects) {
  std::vector<const semantics::Symbol *> variables;
  for (const parser::AccObject &object : objects.v)
    llvm::append_range(variables, membersOf(source, object));
  return variables;
}

std::string fortran::operationOf(const parser::ReductionOperator &written) {
  // In the order of flang's enumeration.
  constexpr const char *names[] = {"add", "mul",  "max", "min", "and", "or",
                                   "xor", "land", "lor", "eqv", "neqv"};
  return names[static_cast<int>(written.v)];
}

json::Object fortran::bareClause(llvm::StringRef name) {
  return json::Object{{"name", name.str()}, {"arguments", json::Array()}};
}
