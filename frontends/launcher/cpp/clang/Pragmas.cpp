#include "Pragmas.h"

#include "clang/AST/OpenACCClause.h"
#include "clang/Basic/DiagnosticParse.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using namespace pragmata;
namespace json = llvm::json;

namespace {

using Tokens = ArrayRef<Token>;

/// The words that may stand where a count can.
constexpr llvm::StringLiteral keywords[] = {
    "full",  "off",      "enable",    "disable",
    "fixed", "scalable", "predicate", "assume_safety"};

/// The clauses that name loops or variables, or that nothing reads.
constexpr llvm::StringLiteral namingClauses[] = {
    "on",     "order",   "pack",        "private", "lastprivate",
    "linear", "aligned", "nontemporal", "if",      "reduction"};

/// OpenMP's directives with one of these words own the loop that follows.
constexpr llvm::StringLiteral openMPLoops[] = {"for", "simd", "loop",
                                               "taskloop", "distribute"};

/// Where each `copyin` stands that was written as `firstprivate`.
llvm::DenseSet<SourceLocation> disguised;

StringRef wordOf(const Token &token) {
  IdentifierInfo *word =
      token.isAnnotation() ? nullptr : token.getIdentifierInfo();
  return word ? word->getName() : "";
}

/// The index of the first `kind` that is in no brackets, or else the size.
size_t findOutermost(Tokens tokens, tok::TokenKind kind) {
  int depth = 0;
  for (auto [index, token] : enumerate(tokens)) {
    if (depth == 0 && token.is(kind))
      return index;
    depth += token.isOneOf(tok::l_paren, tok::l_square, tok::l_brace);
    depth -= token.isOneOf(tok::r_paren, tok::r_square, tok::r_brace);
  }
  return tokens.size();
}

class PragmaReader {
public:
  PragmaReader(Preprocessor &preprocessor, Directives &directives)
      : preprocessor(preprocessor), directives(directives) {}

  /// `first` is the last word of `name`.
  void read(StringRef name, SourceLocation location, Token &first) {
    SmallVector<Token> line;
    Token token = first;
    for (preprocessor.Lex(token); token.isNot(tok::eod);
         preprocessor.Lex(token))
      line.push_back(token);
    if (name == "acc")
      return passToOpenACC(location, line, token.getLocation());
    if (name != "omp")
      return readHint(name.str(), location, line);

    StringRef kind = line.empty() ? "" : wordOf(line[0]);
    bool isHint = is_contained({"simd", "tile", "unroll", "interchange"}, kind);
    if (kind == "ordered" && lastSimd)
      lastSimd->clauses.push_back(clauseOf("ordered", {}));
    // These two make a loop do something else than it does without them.
    bool changesMeaning = preprocessor.getLangOpts().OpenMP &&
                          (hasWord(line, "inscan") || hasWord(line, "linear"));
    if (isHint && !isOpenMPLoop && !changesMeaning)
      return readHint(("omp " + kind).str(), location,
                      Tokens(line).drop_front());
    if (isHint)
      directives.at(location, "#pragma omp" + spell(line))
          .decide("adjusted", "clang compiles it, as a part of OpenMP");
    passToOpenMP(location, line, token.getLocation());
  }

  /// Sees each token that the parser gets.
  void watch(const Token &token) {
    if (token.isOneOf(tok::annot_pragma_openacc, tok::annot_pragma_openmp)) {
      isInDirective = true;
    } else if (token.isOneOf(tok::annot_pragma_openacc_end,
                             tok::annot_pragma_openmp_end)) {
      isInDirective = false;
    } else if (!isInDirective && !token.isAnnotation()) {
      isOpenMPLoop = false;
      if (!pending.empty())
        seekLoop(token);
    }
  }

private:
  static bool hasWord(Tokens tokens, StringRef word) {
    return any_of(tokens, [&](auto &token) { return wordOf(token) == word; });
  }

  std::string spell(Tokens tokens) const {
    std::string text;
    for (const Token &token : tokens)
      text += (token.hasLeadingSpace() ? " " : "") +
              preprocessor.getSpelling(token);
    return text;
  }

  void error(SourceLocation location, const Twine &message) {
    DiagnosticsEngine &engine = preprocessor.getDiagnostics();
    engine.Report(location,
                  engine.getCustomDiagID(DiagnosticsEngine::Error, "%0"))
        << message.str();
  }

  /// Only attributes may stand between a pragma and its loop.
  void seekLoop(const Token &token) {
    depth += token.isOneOf(tok::l_paren, tok::l_square);
    if (depth > 0 || token.is(tok::kw___attribute)) {
      depth -= token.isOneOf(tok::r_paren, tok::r_square);
      return;
    }
    if (token.isOneOf(tok::kw_for, tok::kw_while, tok::kw_do))
      directives.hints[token.getLocation()] = pending;
    else
      error(token.getLocation(),
            "expected a for, while, or do-while loop to follow '" +
                pending.back()->text + "'");
    pending.clear();
  }

  void enter(Tokens tokens) {
    auto copy = std::make_unique<Token[]>(tokens.size());
    llvm::copy(tokens, copy.get());
    preprocessor.EnterTokenStream(std::move(copy), tokens.size(),
                                  /*DisableMacroExpansion=*/true,
                                  /*IsReinject=*/false);
  }

  static Token makeToken(tok::TokenKind kind, SourceLocation location) {
    Token token{};
    token.startToken();
    token.setKind(kind);
    token.setLocation(location);
    return token;
  }

  void passToOpenACC(SourceLocation begin, SmallVector<Token> line,
                     SourceLocation end) {
    Directive &directive = directives.at(begin, "#pragma acc" + spell(line));
    if (!line.empty())
      directives.addLocation(directive, line[0].getLocation());
    if (!line.empty() && is_contained({"parallel", "serial"}, wordOf(line[0])))
      for (auto [name, next] : zip(line, drop_begin(line)))
        if (wordOf(name) == "firstprivate" && next.is(tok::l_paren)) {
          name.setIdentifierInfo(preprocessor.getIdentifierInfo("copyin"));
          disguised.insert(name.getLocation());
        }
    line.insert(line.begin(), makeToken(tok::annot_pragma_openacc, begin));
    line.push_back(makeToken(tok::annot_pragma_openacc_end, end));
    // No attribute may stand between the directive and its loop. So the pragmas
    // that follow are read first, and their attributes go ahead of it.
    if (hasWord(line, "loop") && !isReadingAhead) {
      llvm::SaveAndRestore ahead(isReadingAhead, true);
      preprocessor.Lex(line.emplace_back());
      line.insert(line.begin(), attributes.begin(), attributes.end());
      attributes.clear();
    }
    enter(line);
  }

  void passToOpenMP(SourceLocation begin, SmallVector<Token> line,
                    SourceLocation end) {
    if (!preprocessor.getLangOpts().OpenMP) {
      preprocessor.Diag(begin, diag::warn_pragma_omp_ignored);
      preprocessor.getDiagnostics().setSeverity(diag::warn_pragma_omp_ignored,
                                                diag::Severity::Ignored, {});
      return;
    }
    isOpenMPLoop |=
        any_of(openMPLoops, [&](auto word) { return hasWord(line, word); }) &&
        !is_contained({"ordered", "declare", "cancel"}, wordOf(line[0]));
    line.insert(line.begin(), makeToken(tok::annot_pragma_openmp, begin));
    line.push_back(makeToken(tok::annot_pragma_openmp_end, end));
    enter(line);
  }

  /// Appends `__attribute__((annotate("...", expression)))` to `attributes`.
  json::Value defer(Tokens expression) {
    SourceLocation location = expression[0].getLocation();
    auto word = [&](StringRef name) {
      IdentifierInfo *info = preprocessor.getIdentifierInfo(name);
      Token token = makeToken(info->getTokenID(), location);
      token.setIdentifierInfo(info);
      return token;
    };
    Token open = makeToken(tok::l_paren, location);
    Token text = makeToken(tok::string_literal, location);
    preprocessor.CreateString(
        ("\"" + constantAnnotation + Twine(++constants) + "\"").str(), text,
        location, location);
    attributes.append({word("__attribute__"), open, open, word("annotate"),
                       open, text, makeToken(tok::comma, location)});
    append_range(attributes, expression);
    attributes.append(3, makeToken(tok::r_paren, location));
    return json::Object{{"constant", constants}};
  }

  json::Value valueOf(Tokens tokens, bool isName) {
    while (tokens.size() > 2 && tokens[0].is(tok::l_paren) &&
           findOutermost(tokens.drop_front(), tok::r_paren) ==
               tokens.size() - 2)
      tokens = tokens.drop_front().drop_back();
    std::string text = StringRef(spell(tokens)).trim().str();
    int64_t number = 0;
    if (!StringRef(text).rtrim("uUlL").getAsInteger(0, number))
      return number;
    if (isName || tokens.empty() || is_contained(keywords, text))
      return json::fixUTF8(text);
    return defer(tokens);
  }

  json::Value clauseOf(StringRef name, Tokens list) {
    json::Array arguments;
    while (!list.empty()) {
      Tokens argument = list.take_front(findOutermost(list, tok::comma));
      list = list.drop_front(std::min(argument.size() + 1, list.size()));
      json::Object fields;
      if (argument.size() > 2 && argument[1].is(tok::colon)) {
        fields["tag"] = preprocessor.getSpelling(argument[0]);
        argument = argument.drop_front(2);
      }
      fields["value"] =
          valueOf(argument, is_contained(namingClauses, name) ||
                                (name == "split" && !arguments.empty()));
      arguments.push_back(std::move(fields));
    }
    return json::Object{{"name", name.str()},
                        {"arguments", std::move(arguments)}};
  }

  std::optional<json::Array> clausesOf(Tokens line) {
    json::Array clauses;
    while (!line.empty()) {
      const Token &name = line.consume_front();
      Tokens list;
      bool isClosed = true;
      if (!line.empty() && line[0].is(tok::l_paren)) {
        list = line.slice(1, findOutermost(line.drop_front(), tok::r_paren));
        isClosed = list.size() + 1 < line.size();
        line = line.drop_front(list.size() + 1 + isClosed);
      }
      if (wordOf(name).empty() || !isClosed) {
        error(name.getLocation(), isClosed ? "expected the name of a clause"
                                           : "this clause lacks its ')'");
        return std::nullopt;
      }
      clauses.push_back(clauseOf(wordOf(name), list));
      if (!line.empty() && line[0].is(tok::comma))
        line = line.drop_front();
    }
    return clauses;
  }

  void readHint(const std::string &name, SourceLocation location, Tokens line) {
    Directive &directive =
        directives.at(location, "#pragma " + name + spell(line));
    directive.name = name;
    if (name == "omp simd")
      lastSimd = &directive;
    StringRef last = StringRef(name).substr(name.find(' ') + 1);
    bool hasClauses = last == "loop" || StringRef(name).starts_with("omp");
    directive.clauses = hasClauses ? clausesOf(line).value_or(json::Array())
                                   : json::Array{clauseOf(last, line)};
    if (isOpenMPLoop) {
      attributes.clear();
      return directive.decide("refused",
                              "the loop belongs to an OpenMP directive");
    }
    pending.push_back(&directive);
    if (!attributes.empty() && !isReadingAhead)
      enter(std::exchange(attributes, {}));
  }

  Preprocessor &preprocessor;
  Directives &directives;
  /// The pragmas whose loop is still to come.
  SmallVector<Directive *, 1> pending;
  int depth = 0;
  Directive *lastSimd = nullptr;
  bool isInDirective = false;
  bool isReadingAhead = false;
  /// Whether the next statement belongs to an OpenMP loop directive.
  bool isOpenMPLoop = false;
  SmallVector<Token> attributes;
  unsigned constants = 0;
};

struct Handler final : PragmaHandler {
  Handler(StringRef space, StringRef word, std::shared_ptr<PragmaReader> reader)
      : PragmaHandler(word), name((space + " " + word).str()),
        reader(std::move(reader)) {}

  void HandlePragma(Preprocessor &, PragmaIntroducer introducer,
                    Token &first) override {
    reader->read(StringRef(name).trim(), introducer.Loc, first);
  }

  std::string name;
  std::shared_ptr<PragmaReader> reader;
};

/// The parser adds its handlers after a plugin is set up, and before the first
/// file is entered.
struct Takeover final : PPCallbacks {
  Takeover(Preprocessor &preprocessor, std::shared_ptr<PragmaReader> reader)
      : preprocessor(preprocessor), reader(std::move(reader)) {}

  void FileChanged(SourceLocation, FileChangeReason, SrcMgr::CharacteristicKind,
                   FileID) override {
    if (!reader)
      return;
    for (StringRef word : {"unroll", "nounroll", "unroll_and_jam",
                           "nounroll_and_jam", "omp", "acc"})
      install("", word, /*replaces=*/true);
    install("clang", "loop", /*replaces=*/true);
    for (StringRef word : {"unroll", "nounroll", "ivdep", "novector"})
      install("GCC", word, /*replaces=*/word.ends_with("unroll"));
    install("pragmata", "loop", /*replaces=*/false);
    reader = nullptr;
  }

  void install(StringRef space, StringRef word, bool replaces) {
    auto *handler = new Handler(space, word, reader);
    // It goes by the name.
    if (replaces)
      preprocessor.RemovePragmaHandler(space, handler);
    preprocessor.AddPragmaHandler(space, handler);
  }

  Preprocessor &preprocessor;
  std::shared_ptr<PragmaReader> reader;
};

} // namespace

void pragmata::takeOverPragmas(Preprocessor &preprocessor,
                               Directives &directives) {
  auto reader = std::make_shared<PragmaReader>(preprocessor, directives);
  preprocessor.addPPCallbacks(std::make_unique<Takeover>(preprocessor, reader));
  preprocessor.setTokenWatcher(
      [reader](const Token &token) { reader->watch(token); });
}

bool pragmata::isFirstPrivate(const OpenACCClause &clause) {
  return isa<OpenACCFirstPrivateClause>(clause) ||
         disguised.contains(clause.getBeginLoc());
}
