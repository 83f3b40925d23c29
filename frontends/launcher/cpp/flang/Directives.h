// What the parse tree says of each directive, for those who see only its marks.
//
// `tree/` takes the directives out of the parse tree, so that flang lowers a
// plain program. It leaves statements that `hlfir/` can find again:
//
//   call mark(Value, id, expression)     for each value of a clause
//   !dir$ prefetch designator            for each variable that it lists
//   call mark(Begin, id)
//   do ...
//     call mark(Iteration, id)
//     call mark(Body, id)                in the innermost loop that it governs
//   end do
//   call mark(End, id)

#pragma once

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"

#include <deque>

namespace pragmata::fortran {

constexpr llvm::StringLiteral markName = "pragmata.mark";

enum class Mark : uint8_t { Value, Begin, Iteration, Body, End };

/// A row of the report.
struct Row {
  /// Gives it an outcome that needs no more compiling.
  void decide(llvm::StringRef newStatus, const llvm::Twine &why) {
    detail += (detail.empty() ? "" : "; ") + why.str();
    if (status.empty() || status == "applied")
      status = newStatus;
  }
  llvm::json::Object identify() const {
    return llvm::json::Object{{"file", llvm::json::fixUTF8(file)},
                              {"line", line},
                              {"column", column},
                              {"text", llvm::json::fixUTF8(text)}};
  }

  std::string site() const {
    return file + ":" + std::to_string(line) + ":" + std::to_string(column);
  }

  std::string file;
  unsigned line, column;
  std::string text;
  std::string status = {}, detail = {};
};

/// A variable that a directive names or implies.
struct Listed {
  enum Role : uint8_t {
    Private,
    FirstPrivate,
    Reduction,
    /// A scalar in a data clause.
    Mapped,
    /// The variable of a DO loop that it governs or holds.
    Counter,
    /// The array of a `pack` hint.
    Packed,
    /// What the runtime for devices is told of.
    Data,
  };

  bool isCopied() const { return role <= Reduction; }

  Role role;
  std::string name;
  /// The operator of a reduction, as the `oacc` dialect spells it, or the
  /// runtime's words for data.
  std::string operation = {};
};

/// Of one of C's routines that takes integers.
struct Call {
  std::string callee;
  std::vector<llvm::json::Value> arguments;
};

/// What a directive asks of the runtime. Each value is a number or an operand.
struct Data {
  /// It is empty if there are only `calls`.
  std::string words;
  llvm::json::Value condition = 1, isOnHost = 0, queue = -2;
  llvm::json::Array awaited;
  std::vector<Call> calls;
};

struct Directive {
  enum Kind : uint8_t {
    Compute,
    Loop,
    Hints,
    DataOnly,
    AtomicRead,
    AtomicChange
  };

  bool has(llvm::StringRef clause) const {
    return llvm::any_of(clauses, [&](const llvm::json::Value &each) {
      return each.getAsObject()->getString("name") == clause;
    });
  }

  Kind kind;
  Row *row;
  /// `parallel`, `serial`, `kernels` or `loop`.
  std::string name = {};
  llvm::json::Array clauses = {};
  std::vector<Listed> listed = {};
  /// The hints of a loop, and the name by which they know it.
  llvm::json::Array hints = {};
  std::string counter = {};
  /// Whether it stands for a DO CONCURRENT that has no directive.
  bool isImplied = false;
  /// Whether one of its hints is an `omp simd` with a `reduction`.
  bool hasSimdReduction = false;
  /// Only in a program for devices. A compute construct without it is the
  /// host's.
  std::optional<Data> data = {};
};

/// What a procedure may do with an argument.
enum class Intent : uint8_t { Unknown, In, Out, InOut };

struct Directives {
  std::deque<Row> rows;
  /// The position of each is its id.
  std::deque<Directive> all;
  /// By the mangled names of procedures: the clauses of their `routine`
  /// directives, and the intents of their arguments.
  llvm::StringMap<llvm::json::Array> routines;
  llvm::StringMap<std::vector<Intent>> intents;
};

} // namespace pragmata::fortran
