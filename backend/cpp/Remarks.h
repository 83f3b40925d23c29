// LLVM's optimization remarks, tied to the numbers that hinted loops carry.

#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace llvm {
class DiagnosticInfo;
class Instruction;
} // namespace llvm

namespace pragmata {

struct LoopRemark {
  /// Nothing unless `info` is a remark of a loop pass.
  static std::optional<LoopRemark> of(const llvm::DiagnosticInfo &info);

  /// -1 unless it is about the header of a numbered loop.
  int64_t loop;
  bool isAnalysis;
  std::string pass, name, message;
  std::vector<std::pair<std::string, std::string>> arguments;
};

inline bool isLoopPass(llvm::StringRef pass) {
  return pass.starts_with("loop-");
}

/// The number of the loop whose back edge is `branch`, or else -1.
int64_t loopNumber(const llvm::Instruction &branch);

/// The number of the loop that `info` is about, or else -1.
int64_t loopNumber(const llvm::DiagnosticInfo &info);

} // namespace pragmata
