// The plugin for clang's front end. It sees each function ahead of code
// generation, and leaves its directives as markers for the plugin in ../llvm.

#include "Automatic.h"
#include "Compiler.h"
#include "Data.h"
#include "Pragmas.h"
#include "Rewriter.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/DeclOpenACC.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/Mangle.h"
#include "clang/Basic/DiagnosticFrontend.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Support/BuryPointer.h"

using namespace clang;
using namespace pragmata;
namespace json = llvm::json;

namespace {

class Consumer final : public ASTConsumer, public DynamicRecursiveASTVisitor {
public:
  explicit Consumer(CompilerInstance &clang)
      : clang(clang), directives(clang.getSourceManager()) {
    ShouldVisitTemplateInstantiations = true;
    ShouldWalkTypesOfTypeLocs = false;
    takeOverPragmas(clang.getPreprocessor(), directives);
    Compiler::get().diagnose = [this](auto &message) { show(message); };
    // A question about the processor is a directive with no pragma.
    for (StringRef name :
         {"__builtin_cpu_supports", "__builtin_cpu_is", "__pragmata_cache"})
      triggers.push_back(clang.getPreprocessor().getIdentifierInfo(name));
  }

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    if (!clang.getDiagnostics().hasErrorOccurred() && mayHaveDirectives())
      for (Decl *each : group)
        TraverseDecl(each);
    return true;
  }

  void HandleTranslationUnit(ASTContext &) override {
    Compiler::get().directives = directives.rows();
  }

  bool TraverseDecl(Decl *each) override {
    auto *function = dyn_cast_or_null<FunctionDecl>(each);
    if (function && function->doesThisDeclarationHaveABody() &&
        !seen.insert(function).second)
      return true;
    // Its lambdas and its `declare` directives come first.
    DynamicRecursiveASTVisitor::TraverseDecl(each);
    if (function && !function->isDependentContext())
      visit(function);
    return true;
  }

  bool VisitLambdaExpr(LambdaExpr *lambda) override {
    return TraverseDecl(lambda->getCallOperator());
  }

  bool VisitOpenACCDeclareDecl(OpenACCDeclareDecl *directive) override {
    for (const OpenACCClause *clause : directive->clauses())
      if (const auto *list = dyn_cast<OpenACCClauseWithVarList>(clause))
        for (Expr *listed : list->getVarList())
          declare(*directive, dataClauseName(*clause), baseVariable(listed));
    directives.at(directive->getBeginLoc(), "#pragma acc declare")
        .decide("applied",
                !Compiler::hasDevices()
                    ? "no data moves, since the host's memory is shared"
                    : "the runtime does it on a device");
    return true;
  }

  bool VisitOpenACCRoutineDecl(OpenACCRoutineDecl *directive) override {
    auto *named = dyn_cast<DeclRefExpr>(
        directive->getFunctionReference()->IgnoreParenImpCasts());
    if (auto *function = named ? named->getDecl()->getAsFunction() : nullptr)
      declareRoutine(function, directive->getBeginLoc(), directive->clauses());
    return true;
  }

private:
  /// Most translation units have none, and are never traversed.
  bool mayHaveDirectives() const {
    return Compiler::isAutomatic() || !directives.empty() ||
           any_of(triggers,
                  [](IdentifierInfo *name) { return name->getFETokenInfo(); });
  }

  std::string symbolOf(const Decl *named) const {
    return ASTNameGenerator(clang.getASTContext()).getName(named);
  }

  void declare(OpenACCDeclareDecl &directive, StringRef clause,
               VarDecl *variable) {
    declared.insert(variable);
    if (!variable || !variable->hasGlobalStorage() ||
        !is_contained({"create", "copyin"}, clause) || variable->isTemplated())
      return;
    std::string symbol = symbolOf(variable);
    auto *owner = dyn_cast<FunctionDecl>(variable->getDeclContext());
    if (owner && variable->isStaticLocal() && !clang.getLangOpts().CPlusPlus)
      symbol = symbolOf(owner) + "." + symbol;
    Compiler::get().globals.push_back(
        {symbol, siteOf(clang.getSourceManager(), directive.getBeginLoc()),
         clause.str(), variable->getName().str()});
  }

  void bind(FunctionDecl *function, const OpenACCBindClause &clause) {
    StringRef name = clause.isStringArgument()
                         ? clause.getStringArgument()->getString()
                         : clause.getIdentifierArgument()->getName();
    std::string symbol = name.str();
    DeclContext *scope = function->getDeclContext()->getRedeclContext();
    for (NamedDecl *found :
         scope->lookup(&clang.getASTContext().Idents.get(name)))
      if (isa<FunctionDecl>(found))
        symbol = symbolOf(found);
    Compiler::get().bindings.emplace_back(symbolOf(function), symbol);
  }

  void visit(FunctionDecl *function) {
    for (auto *routine : function->specific_attrs<OpenACCRoutineDeclAttr>())
      declareRoutine(function, routine->getLocation(), routine->Clauses);
    if (!function->doesThisDeclarationHaveABody() || !function->getBody())
      return;
    if (Compiler::isAutomatic())
      addAutomaticHints(*function, directives);
    if (needsRewriting(function->getBody()) &&
        Rewriter(clang.getSema(), function, directives, declared).run())
      annotate(function);
  }

  bool needsRewriting(Stmt *statement) const {
    auto *call = dyn_cast<CallExpr>(statement);
    FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
    IdentifierInfo *name = callee ? callee->getIdentifier() : nullptr;
    if (isa<OpenACCConstructStmt>(statement) || declareIn(statement) ||
        (name && (is_contained(triggers, name) ||
                  name->getName().starts_with("__pragmata_"))) ||
        (bodyOf(statement) &&
         directives.hints.contains(statement->getBeginLoc())))
      return true;
    if (auto *captured = dyn_cast<CapturedStmt>(statement))
      return needsRewriting(captured->getCapturedStmt());
    return any_of(statement->children(),
                  [&](Stmt *child) { return child && needsRewriting(child); });
  }

  void declareRoutine(FunctionDecl *function, SourceLocation location,
                      ArrayRef<const OpenACCClause *> clauses) {
    directives.at(location, "#pragma acc routine")
        .decide("applied", "its loops use the gangs and lanes of their caller");
    Statements none;
    levels[function->getCanonicalDecl()] =
        Clauses({clang.getSema(), function, location}, clauses, none).list;
    // Its callers must know, even where its loops are in another file.
    if (any_of(clauses, llvm::IsaPred<OpenACCGangClause>))
      annotate(function);
    if (!Compiler::hasDevices() || function->isDependentContext())
      return;
    Compiler::get().routines.insert(symbolOf(function));
    for (const OpenACCClause *clause : clauses)
      if (const auto *binding = dyn_cast<OpenACCBindClause>(clause))
        bind(function, *binding);
  }

  void annotate(FunctionDecl *function) {
    auto found = levels.find(function->getCanonicalDecl());
    if (found == levels.end())
      return;
    std::string text = llvm::formatv("{0}{1}", routineAttribute,
                                     json::Value(json::Array(found->second)));
    function->getMostRecentDecl()->addAttr(
        AnnotateAttr::CreateImplicit(clang.getASTContext(), text, nullptr, 0));
  }

  void show(const pragmata::Diagnostic &message) {
    constexpr unsigned ids[] = {diag::err_fe_backend_plugin,
                                diag::warn_fe_backend_plugin,
                                diag::warn_fe_backend_optimization_failure,
                                diag::note_fe_backend_plugin};
    SourceLocation location;
    std::string place;
    if (auto file = clang.getFileManager().getOptionalFileRef(message.file);
        file && message.line)
      location = clang.getSourceManager().translateFileLineCol(
          *file, message.line, std::max(message.column, 1U));
    // After `#line`, as in preprocessed source, the file was never read.
    if (location.isInvalid() && message.line)
      place = llvm::formatv("{0}:{1}:{2}: ", message.file, message.line,
                            message.column);
    clang.getDiagnostics().Report(location, ids[message.severity])
        << place + message.message;
  }

  CompilerInstance &clang;
  Directives directives;
  SmallVector<IdentifierInfo *> triggers;
  llvm::DenseSet<FunctionDecl *> seen;
  llvm::DenseSet<VarDecl *> declared;
  /// The clauses of each function's `routine` directive.
  llvm::DenseMap<FunctionDecl *, json::Array> levels;
};

/// A precompiled header holds no loop pragmas. So one that has directives gets
/// a file with this suffix beside it, and its source is then included as text.
constexpr const char *directivesSuffix = ".has-directives";

struct HeaderConsumer final : ASTConsumer {
  explicit HeaderConsumer(CompilerInstance &clang)
      : note(clang.getFrontendOpts().OutputFile + directivesSuffix),
        directives(clang.getSourceManager()) {
    takeOverPragmas(clang.getPreprocessor(), directives);
  }

  void HandleTranslationUnit(ASTContext &) override {
    std::error_code error = llvm::sys::fs::remove(note);
    if (!directives.empty())
      llvm::raw_fd_ostream(note, error).close();
  }

  std::string note;
  Directives directives;
};

/// With -fopenacc, clang warns that directives do nothing, and no flag stops
/// it.
void enableOpenACC(CompilerInstance &clang) {
  clang.getLangOpts().OpenACC = true;
  if (!clang.hasASTContext() || !clang.getASTContext().ArraySectionTy.isNull())
    return;
  // Its context has already made its built-in types, and only a context can.
  ASTContext &own = clang.getASTContext();
  auto donor = std::make_unique<ASTContext>(
      clang.getLangOpts(), clang.getSourceManager(), own.Idents, own.Selectors,
      own.BuiltinInfo, own.TUKind);
  donor->InitBuiltinTypes(clang.getTarget());
  own.ArraySectionTy = donor->ArraySectionTy;
  llvm::BuryPointer(std::move(donor));
}

struct MarkDirectives final : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &clang,
                                                 StringRef) override {
    using namespace frontend;
    enableOpenACC(clang);
    PreprocessorOptions &headers = clang.getPreprocessorOpts();
    if (clang.getFrontendOpts().ProgramAction == GeneratePCH)
      return std::make_unique<HeaderConsumer>(clang);
    if (llvm::sys::fs::exists(headers.ImplicitPCHInclude + directivesSuffix))
      headers.ImplicitPCHInclude.clear();
    if (!llvm::is_contained({EmitAssembly, EmitBC, EmitLLVM, EmitLLVMOnly,
                             EmitCodeGenOnly, EmitObj, ParseSyntaxOnly},
                            clang.getFrontendOpts().ProgramAction))
      return std::make_unique<ASTConsumer>();
    // Reasons name lines. Tracking them takes time, which plain code is spared.
    SourceManager &sources = clang.getSourceManager();
    CodeGenOptions &options = clang.getCodeGenOpts();
    if (options.getDebugInfo() == llvm::codegenoptions::NoDebugInfo &&
        !options.DisableLLVMPasses &&
        (Compiler::isAutomatic() ||
         sources.getBufferData(sources.getMainFileID())
             .contains_insensitive("pragma"))) {
      options.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
      Compiler::get().addedLocations = true;
    }
    return std::make_unique<Consumer>(clang);
  }

  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const FrontendPluginRegistry::Add<MarkDirectives>
    registration("pragmata", "leaves directives as markers");

} // namespace
