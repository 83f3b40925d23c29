#include "Compiler.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace pragmata;

namespace {

/// The launcher sets these. For the command `-`, standard input is the socket.
constexpr const char *commandVariable = "PRAGMATA_COMMAND";
constexpr const char *reportVariable = "PRAGMATA_REPORT";

bool sendAll(int socket, StringRef bytes) {
  while (!bytes.empty()) {
    ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR)
      return false;
    bytes = bytes.drop_front(std::max<ssize_t>(sent, 0));
  }
  return true;
}

Diagnostic diagnosticOf(const json::Object &fields) {
  auto text = [&](StringRef name) {
    return fields.getString(name).value_or("");
  };
  auto number = [&](StringRef name) {
    return static_cast<unsigned>(fields.getInteger(name).value_or(0));
  };
  auto severity = StringSwitch<Diagnostic::Severity>(text("severity"))
                      .Case("warning", Diagnostic::Warning)
                      .Case("refusal", Diagnostic::Refusal)
                      .Case("note", Diagnostic::Note)
                      .Default(Diagnostic::Error);
  return {severity, text("file").str(), number("line"), number("column"),
          text("message").str()};
}

} // namespace

Compiler &Compiler::get() {
  static Compiler only;
  return only;
}

StringRef Compiler::offload() { return getenv("PRAGMATA_OFFLOAD"); }

bool Compiler::isAutomatic() { return getenv("PRAGMATA_AUTO"); }

bool Compiler::isLinking() { return getenv("PRAGMATA_IS_LINKING"); }

bool Compiler::wantsReport() { return getenv(reportVariable); }

void Compiler::start() {
  char *command = getenv(commandVariable);
  int ends[2];
  if (!answers && command && StringRef(command) == "-") {
    socket = STDIN_FILENO;
    answers = fdopen(dup(socket), "r");
  }
  if (answers || !command ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  char subcommand[] = "serve";
  char *arguments[] = {command, subcommand, nullptr};
  if (posix_spawn(&process, command, &actions, nullptr, arguments, environ))
    process = 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket = ends[0];
  answers = fdopen(socket, "r");
}

bool Compiler::exchange(const json::Value &request, std::string &bytes,
                        json::Object &answer) {
  start();
  if (!answers || !sendAll(socket, formatv("{0}\n", request).str()) ||
      !sendAll(socket, bytes))
    return false;
  std::string line;
  for (int next = getc(answers); next != '\n' && next != EOF;
       next = getc(answers))
    line += static_cast<char>(next);
  std::optional<json::Value> parsed = expectedToOptional(json::parse(line));
  if (!parsed || !parsed->getAsObject())
    return false;
  answer = std::move(*parsed->getAsObject());
  bytes.resize(answer.getInteger("size").value_or(0));
  return fread(bytes.data(), 1, bytes.size(), answers) == bytes.size();
}

std::optional<json::Object> Compiler::ask(json::Object request,
                                          std::string &bytes) {
  request["size"] = bytes.size();
  json::Object answer;
  if (!exchange(std::move(request), bytes, answer)) {
    const char *command = getenv(commandVariable);
    fail(process ? "Pragmata has failed on this file"
                 : formatv("cannot run '{0}', which compiles the directives",
                           command ? command : "pragmata")
                       .str());
    return std::nullopt;
  }
  bool hasFailed = false;
  if (const json::Array *all = answer.getArray("diagnostics"))
    for (const json::Value &each : *all) {
      Diagnostic diagnostic = diagnosticOf(*each.getAsObject());
      hasFailed |= diagnostic.severity == Diagnostic::Error;
      diagnose(diagnostic);
    }
  if (hasFailed)
    return std::nullopt;
  return answer;
}

std::optional<json::Object> Compiler::ask(json::Object request) {
  std::string none;
  return ask(std::move(request), none);
}

void Compiler::fail(const Twine &message) const {
  diagnose({Diagnostic::Error, "", 0, 0, message.str()});
}

void Compiler::finish() {
  if (answers)
    (void)fclose(answers);
  if (process)
    waitpid(process, nullptr, 0);
  *this = Compiler();
}
