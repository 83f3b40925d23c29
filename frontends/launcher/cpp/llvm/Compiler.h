// The connection to `pragmata serve`, which raises and lowers what this plugin
// sends it. tools/src/cli/serve.rs describes the messages.

#pragma once

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/JSON.h"

#include <cstdio>
#include <functional>

namespace pragmata {

/// A message for the user. Line 0 stands for no place.
struct Diagnostic {
  enum Severity : uint8_t { Error, Warning, Refusal, Note };
  Severity severity;
  std::string file;
  unsigned line, column;
  std::string message;
};

/// One process serves one translation unit.
/// What the report shows in place of a directive, for such a nest.
constexpr const char *autoFlag = "--auto";

class Compiler {
public:
  static Compiler &get();

  /// Starts the process, so that it is ready by the time that it is asked.
  void start();
  /// Sends `request` and `bytes`, and shows the diagnostics of the answer. The
  /// answer's bytes replace `bytes`. Returns nothing after an error.
  std::optional<llvm::json::Object> ask(llvm::json::Object request,
                                        std::string &bytes);
  std::optional<llvm::json::Object> ask(llvm::json::Object request);
  /// Ends the process, and forgets the translation unit.
  void finish();

  /// Whether the user wants the report even if there is nothing to compile.
  static bool wantsReport();
  /// The APIs that get kernels, as `--offload` lists them.
  static llvm::StringRef offload();
  static bool hasDevices() { return !offload().empty(); }
  /// Whether each nest with no directive is to be scheduled and parallelized.
  static bool isAutomatic();
  /// Whether the module is that of the constructs which waited for the link.
  static bool isLinking();
  void fail(const llvm::Twine &message) const;

  /// The front end sets these. `directives` has all that the source holds.
  std::function<void(const Diagnostic &)> diagnose;
  llvm::json::Array directives;
  /// What a hint begins with in the source's language.
  llvm::StringRef sentinel = "#pragma pragmata";
  /// Whether line information was turned on only for the report's sake.
  bool addedLocations = false;

  /// A variable that `declare` keeps on every device.
  struct Global {
    std::string symbol, site, clause, name;
  };
  /// These count only for devices. Functions are known by their symbols.
  std::vector<Global> globals;
  llvm::StringSet<> routines;
  std::vector<std::pair<std::string, std::string>> bindings;
  /// Whether any external function may be a routine.
  bool hasImplicitRoutines = false;

private:
  bool exchange(const llvm::json::Value &request, std::string &bytes,
                llvm::json::Object &answer);

  int process = 0;
  int socket = -1;
  FILE *answers = nullptr;
};

} // namespace pragmata
