// The blocks between two markers, and their extraction into a function.

#pragma once

#include "Markers.h"

#include "llvm/ADT/SetVector.h"

namespace llvm {
class BasicBlock;
} // namespace llvm

namespace pragmata {

class Region {
public:
  enum LandingPads : uint8_t { WithoutPads, WithPads };

  /// Gives each marker that begins or ends a region a block boundary.
  static void delimitAll(llvm::Function &);

  /// All that is reached only by way of `begin`, and not by way of its end.
  Region(const Marker &begin, LandingPads);

  bool contains(const llvm::Value *) const;
  /// Whether all users of `value` are within it.
  bool confines(const llvm::Value &value) const;

  /// Makes calls of its invokes, for a region that no exception may leave.
  void dropExceptions();
  /// Returns the new function, or null if exceptions or jumps forbid one.
  llvm::Function *extract(llvm::StringRef suffix);

  llvm::SetVector<llvm::BasicBlock *> blocks;

private:
  void copyDeadEnds();
  void demoteLiveOuts(llvm::BasicBlock &pad);
};

} // namespace pragmata
