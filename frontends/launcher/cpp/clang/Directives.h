// The directives of a translation unit, each of which gets a row in the report.

#pragma once

#include "clang/Basic/SourceLocation.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/JSON.h"

#include <deque>

namespace pragmata {

struct Directive {
  /// Gives it an outcome that needs no more compiling.
  void decide(llvm::StringRef newStatus, llvm::StringRef why) {
    status = newStatus;
    detail = why;
  }

  clang::SourceLocation location;
  std::string text;
  /// For a loop pragma: its name, such as `GCC unroll`, and its clauses.
  std::string name;
  llvm::json::Array clauses;
  std::string status, detail;
};

class Directives {
public:
  explicit Directives(const clang::SourceManager &sources) : sources(sources) {}

  /// The directive at `location`. If there is none, it is made with `text`.
  Directive &at(clang::SourceLocation location, llvm::StringRef text);
  /// Lets `at` find `directive` by another of its tokens too.
  void addLocation(Directive &directive, clang::SourceLocation location) {
    byLocation[location] = &directive;
  }
  /// Its place and its text, by which the compiler knows it.
  llvm::json::Object identify(const Directive &) const;
  llvm::json::Array rows() const;
  bool empty() const { return all.empty(); }

  /// The pragmas of each loop, by the location of its keyword.
  llvm::DenseMap<clang::SourceLocation, llvm::SmallVector<Directive *, 1>>
      hints;

private:
  const clang::SourceManager &sources;
  std::deque<Directive> all;
  llvm::DenseMap<clang::SourceLocation, Directive *> byLocation;
};

} // namespace pragmata
