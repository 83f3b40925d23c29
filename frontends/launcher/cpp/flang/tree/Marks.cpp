#include "Marks.h"

#include "flang/Semantics/expression.h"
#include "llvm/ADT/DenseSet.h"

using namespace pragmata;
using namespace pragmata::fortran;
using Fortran::common::Indirection;
namespace json = llvm::json;

namespace {

using Number = evaluate::Type<Fortran::common::TypeCategory::Integer, 8>;

evaluate::ActualArgument byValue(semantics::SomeExpr &&value) {
  evaluate::ActualArgument argument(std::move(value));
  argument.set_isPercentVal();
  return argument;
}

/// A logical becomes one of the same size, whose bits then serve.
semantics::SomeExpr widen(semantics::SomeExpr value) {
  auto category = value.GetType()->category();
  if (category != Fortran::common::TypeCategory::Logical)
    category = Number::category;
  return *evaluate::ConvertToType(evaluate::DynamicType(category, Number::kind),
                                  std::move(value));
}

} // namespace

const semantics::Symbol *fortran::ultimateOf(const parser::Name &name) {
  return name.symbol ? &name.symbol->GetUltimate() : nullptr;
}

Names fortran::namesIn(const parser::Block &block) {
  using Kind = semantics::Scope::Kind;
  Names names;
  llvm::DenseSet<const char *> written;
  forEach<parser::Name>(block, [&](const parser::Name &name) {
    const semantics::Symbol *symbol = ultimateOf(name);
    written.insert(name.source.begin());
    if (symbol && !symbol->owner().IsDerivedType() &&
        semantics::IsVariableName(*symbol))
      names.try_emplace(symbol, name);
  });
  // A keyword of a call names a dummy argument of another procedure.
  forEach<parser::Keyword>(block, [&](const parser::Keyword &keyword) {
    if (names.lookup(ultimateOf(keyword.v)).source.begin() ==
            keyword.v.source.begin() &&
        keyword.v.symbol &&
        !keyword.v.symbol->owner().sourceRange().Contains(keyword.v.source))
      names.erase(ultimateOf(keyword.v));
  });
  // A DO CONCURRENT has a symbol of its own for each variable with a locality.
  llvm::DenseSet<const semantics::Symbol *> localized;
  forEach<parser::LocalitySpec>(block, [&](const parser::LocalitySpec &spec) {
    forEach<parser::Name>(
        spec, [&](const parser::Name &name) { localized.insert(name.symbol); });
  });
  for (parser::Name &name : llvm::make_second_range(names))
    while (localized.contains(name.symbol) &&
           name.symbol->has<semantics::HostAssocDetails>())
      name.symbol = const_cast<semantics::Symbol *>(
          &name.symbol->get<semantics::HostAssocDetails>().symbol());
  names.remove_if([&](auto &entry) {
    return llvm::is_contained({Kind::BlockConstruct, Kind::Forall,
                               Kind::OtherConstruct, Kind::ImpliedDos},
                              entry.first->owner().kind()) &&
           written.contains(entry.first->name().begin());
  });
  return names;
}

parser::ExecutionPartConstruct fortran::callOf(const Source &source,
                                               parser::CharBlock place,
                                               llvm::StringRef name,
                                               llvm::ArrayRef<int64_t> numbers,
                                               parser::Expr *value) {
  semantics::SemanticsContext &context = source.context();
  semantics::Symbol &callee = context.globalScope().MakeSymbol(
      context.SaveTempName(name.str()), {semantics::Attr::EXTERNAL},
      semantics::ProcEntityDetails());
  callee.set(semantics::Symbol::Flag::Subroutine);

  auto constant = [](int64_t number) {
    return evaluate::AsGenericExpr(evaluate::Expr<Number>(number));
  };
  evaluate::ActualArguments arguments;
  for (int64_t number : numbers)
    arguments.emplace_back(byValue(constant(number)));
  // Flang finds in the tree which of its host's variables a procedure uses.
  std::list<parser::ActualArgSpec> written;
  auto typed = value ? evaluate::ExpressionAnalyzer(context).Analyze(*value)
                     : std::nullopt;
  arguments.emplace_back(
      byValue(typed && typed->GetType() ? widen(*typed) : constant(0)));
  if (value)
    written.emplace_back(std::optional<parser::Keyword>(),
                         parser::ActualArg(std::move(*value)));

  parser::CallStmt call(
      parser::ProcedureDesignator(parser::Name{place, &callee}), std::nullopt,
      std::move(written));
  call.source = place;
  call.typedCall.Reset(
      new evaluate::ProcedureRef(evaluate::ProcedureDesignator(callee),
                                 std::move(arguments)),
      evaluate::ProcedureRef::Deleter);
  return parser::ExecutionPartConstruct(parser::ExecutableConstruct(statementOf(
      parser::ActionStmt(Indirection<parser::CallStmt>(std::move(call))),
      place)));
}

void fortran::guard(parser::Block &body, parser::ScalarLogicalExpr &&condition,
                    parser::CharBlock place) {
  parser::IfConstruct branch(
      statementOf(parser::IfThenStmt(std::optional<parser::Name>(),
                                     std::move(condition)),
                  place),
      std::exchange(body, {}), std::list<parser::IfConstruct::ElseIfBlock>(),
      std::optional<parser::IfConstruct::ElseBlock>(),
      statementOf(parser::EndIfStmt(std::optional<parser::Name>()), place));
  body.push_back(constructOf(std::move(branch)));
}

Marks::Marks(const Source &source, parser::CharBlock place, Directive fields)
    : directive(source.directives.all.emplace_back(std::move(fields))),
      source(source), place(place),
      id(static_cast<int64_t>(source.directives.all.size()) - 1) {}

json::Value Marks::operand(parser::Expr &value) {
  values.push_back(callOf(source, place, markName,
                          {static_cast<int64_t>(Mark::Value), id}, &value));
  return json::Object{{"operand", operands++}};
}

void Marks::list(Listed listed, parser::Designator &&designator) {
  auto typed =
      evaluate::ExpressionAnalyzer(source.context()).Analyze(designator);
  if (!typed || !evaluate::IsVariable(*typed) ||
      evaluate::HasVectorSubscript(*typed))
    return source.error(
        place, "'" + listed.name +
                   "' is no variable or section that a clause can name");
  std::list<Indirection<parser::Designator>> only;
  only.emplace_back(std::move(designator));
  parser::CompilerDirective prefetch(
      parser::CompilerDirective::Prefetch(std::move(only)));
  prefetch.source = place;
  variables.push_back(constructOf(std::move(prefetch)));
  directive.listed.push_back(std::move(listed));
}

void Marks::list(Listed listed, const parser::Name &name) {
  parser::Designator designator{parser::DataRef(parser::Name(name))};
  designator.source = name.source;
  list(std::move(listed), std::move(designator));
}

json::Value Marks::address(Listed listed, const parser::Name &name) {
  list(std::move(listed), name);
  return json::Object{{"operand", operands++}};
}

parser::ExecutionPartConstruct Marks::mark(Mark kind) const {
  return callOf(source, place, markName, {static_cast<int64_t>(kind), id});
}

parser::Block Marks::enclose(parser::Block &&body) {
  parser::Block all = std::move(values);
  all.splice(all.end(), variables);
  all.push_back(mark(Mark::Begin));
  all.splice(all.end(), body);
  all.push_back(mark(Mark::End));
  return all;
}
