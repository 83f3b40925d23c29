#include "Hints.h"

#include "Comments.h"

#include "flang/Parser/tools.h"

using namespace pragmata;
using namespace pragmata::fortran;
using llvm::StringRef;
namespace json = llvm::json;

namespace {

/// How a hint is spelt without blanks, and the C pragma with the same meaning.
/// What follows it is a count, or for an empty `clause` a list of clauses.
struct Spelling {
  StringRef start, name, clause;
};

/// One that starts with another comes first.
constexpr Spelling spellings[] = {
    {"!dir$unroll_and_jam", "unroll_and_jam", "unroll_and_jam"},
    {"!dir$nounroll_and_jam", "nounroll_and_jam", "nounroll_and_jam"},
    {"!dir$unroll", "unroll", "unroll"},
    {"!dir$nounroll", "nounroll", "nounroll"},
    {"!dir$ivdep", "GCC ivdep", "ivdep"},
    {"!dir$novector", "GCC novector", "novector"},
    {"!dir$vector", "vector", ""},
    {"!gcc$unroll", "unroll", "unroll"},
    {"!gcc$ivdep", "GCC ivdep", "ivdep"},
    {"!gcc$novector", "GCC novector", "novector"},
    {"!gcc$vector", "vector", ""},
    {"!$ompsimd", "omp simd", ""},
    {"!$ompunroll", "omp unroll", ""},
    {"!$omptile", "omp tile", ""},
    {"!$ompinterchange", "omp interchange", ""},
    {"!$pragmataloop", "pragmata loop", ""},
};

/// Takes `start` off `text`, wherever that has blanks.
bool consume(StringRef &text, StringRef start) {
  StringRef rest = text;
  for (char letter : start)
    if (rest = rest.ltrim(); !rest.consume_front(StringRef(&letter, 1)))
      return false;
  text = rest.trim();
  return true;
}

const Spelling *takeSpelling(StringRef &text) {
  const auto *found = llvm::find_if(spellings, [&](const Spelling &each) {
    return consume(text, each.start);
  });
  return found == std::end(spellings) ? nullptr : found;
}

/// Takes `text` up to the first of `ends` that is in no parentheses.
StringRef takeUntil(StringRef &text, StringRef ends) {
  int depth = 0;
  StringRef taken = text.take_until([&](char letter) {
    bool isEnd = depth == 0 && ends.contains(letter);
    depth += (letter == '(') - (letter == ')');
    return isEnd;
  });
  text = text.drop_front(taken.size());
  return taken.trim();
}

json::Object clauseOf(StringRef name, StringRef arguments) {
  json::Array list;
  for (; !arguments.trim().empty(); arguments.consume_front(",")) {
    json::Object argument;
    StringRef value = takeUntil(arguments, ",:");
    if (arguments.consume_front(":"))
      argument["tag"] = std::exchange(value, takeUntil(arguments, ",")).str();
    int64_t number = 0;
    argument["value"] = value.getAsInteger(10, number)
                            ? json::Value(json::fixUTF8(value))
                            : json::Value(number);
    list.push_back(std::move(argument));
  }
  return json::Object{{"name", json::fixUTF8(name)},
                      {"arguments", std::move(list)}};
}

json::Array clausesOf(StringRef text) {
  json::Array clauses;
  while (!(text = text.ltrim(" \t,")).empty()) {
    StringRef name = takeUntil(text, " \t,("), arguments;
    if (consume(text, "(")) {
      arguments = takeUntil(text, ")");
      text.consume_front(")");
    }
    clauses.push_back(clauseOf(name, arguments));
  }
  return clauses;
}

} // namespace

/// Returns whether `row` is that of a hint.
bool Hints::add(Row &row, parser::CharBlock next) {
  StringRef rest = row.text;
  const Spelling *spelling = takeSpelling(rest);
  if (!spelling)
    return false;
  std::string clause = spelling->clause.str();
  StringRef count = rest.trim(" =()");
  if (StringRef(clause).starts_with("unroll") && (count == "0" || count == "1"))
    clause.insert(0, "no"), count = "";
  byLine[next.begin()].push_back({&row, spelling->name.str(),
                                  clause.empty()
                                      ? clausesOf(rest)
                                      : json::Array{clauseOf(clause, count)}});
  return true;
}

/// Returns whether flang is not to see `directive`.
bool Hints::add(const Source &source,
                const parser::CompilerDirective &directive) {
  using Kinds = parser::CompilerDirective;
  if (std::holds_alternative<std::list<Kinds::IgnoreTKR>>(directive.u))
    return false;
  parser::CharBlock all = source.flang.getParsing().cooked().AsCharBlock();
  parser::CharBlock next = source.lineOf(directive.source);
  while (next.end() + 1 < all.end() && (next.empty() || next[0] == '!'))
    next = source.lineOf(std::find(next.end(), all.end(), '\n') + 1);
  Row &row = source.addRow(directive.source);
  if (add(row, next))
    return true;
  bool isFlangs = std::visit(
      [](auto &kind) {
        return llvm::is_one_of<std::decay_t<decltype(kind)>, Kinds::Inline,
                               Kinds::ForceInline, Kinds::NoInline,
                               Kinds::Prefetch>::value;
      },
      directive.u);
  row.decide(isFlangs ? "applied" : "refused",
             isFlangs ? "it is left to flang"
                      : "neither flang nor Pragmata acts on it");
  return !isFlangs;
}

void Hints::collect(const Source &source) {
  auto takeFrom = [&](auto &list) {
    list.remove_if([&](const auto &item) {
      const auto *directive = parser::Unwrap<parser::CompilerDirective>(item);
      return directive && add(source, *directive);
    });
  };
  // A hint ahead of the first executable statement is parsed as a declaration.
  forEach<parser::SpecificationPart>(source.tree(), [&](auto &part) {
    using Directive = Fortran::common::Indirection<parser::CompilerDirective>;
    takeFrom(std::get<std::list<Directive>>(part.t));
    takeFrom(std::get<parser::ImplicitPart>(part.t).v);
    takeFrom(std::get<std::list<parser::DeclarationConstruct>>(part.t));
  });
  forEach<parser::Block>(source.tree(), takeFrom);

  bool hasOpenMP = source.flang.getFrontendOpts().features.IsEnabled(
      Fortran::common::LanguageFeature::OpenMP);
  for (const Comment &comment : findComments(source)) {
    StringRef text = comment.text, rest = text;
    bool isOpenMP = text.starts_with("!$omp");
    if ((isOpenMP && !takeSpelling(rest)) || consume(rest, "!$accend"))
      continue;
    Row &row = source.addRow(comment.place, text);
    if (isOpenMP && hasOpenMP)
      row.decide("applied", "it is left to flang's OpenMP");
    else if (text.starts_with("!$acc"))
      row.decide("refused",
                 "in fixed form, a directive must start in column 1");
    else if (!add(row, comment.next))
      row.decide("refused", "neither flang nor Pragmata acts on it");
  }
}

std::vector<Hint> Hints::take(parser::CharBlock line) {
  auto node = byLine.extract(line.begin());
  if (!node)
    return {};
  llvm::sort(node.mapped(), [](const Hint &one, const Hint &other) {
    return one.row->line < other.row->line;
  });
  return std::move(node.mapped());
}

void Hints::refuseRest() {
  for (auto &[line, hints] : byLine)
    for (Hint &hint : hints)
      hint.row->decide("refused", "no DO loop that could take it follows");
}
