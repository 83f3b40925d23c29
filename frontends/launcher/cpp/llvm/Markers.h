// Marker calls, by which a front end leaves its directives in LLVM IR.
//
// A marker calls an undefined function named `pragmata.KIND.ID JSON`. The
// raiser, in frontends/src/raise/marker.rs, describes each kind's JSON.

#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/JSON.h"

namespace llvm {
class CallInst;
class Function;
class Module;
class Value;
} // namespace llvm

namespace pragmata {

enum class MarkerKind : uint8_t {
  // These begin a region, which the `End` with the same id closes.
  /// An OpenACC compute construct.
  Construct,
  /// A loop with an OpenACC directive.
  Loop,
  /// Any other code that is to be raised.
  Plain,
  /// Code within one of the above that must stay as it is.
  Opaque,
  /// Code that may use more of the processor's features than its function.
  Guard,
  End,

  /// Starts the body of the loop in the region with the same id.
  Iteration,
  /// Returns the address of a directive's copy of a variable.
  Copy,
  /// Returns what a firstprivate scalar holds after its construct.
  Last,
  /// Gives a cache policy to the next access through its operand.
  Cache,
  /// Asks about the processor.
  Query,
  /// Says that a variable is declared outside the region that follows.
  Pin,
  /// Keeps a variable in memory, for threads to share.
  Share,
  /// Names a value that a loop carries.
  Name,
  /// Returns its first operand, which is likely to equal the second.
  Expect,
  /// Says that the arrays at its operands do not overlap within its region.
  Distinct,
};

/// The attribute of a function whose loops take their caller's parallelism. Its
/// value is the JSON of the clauses of its `routine` directive, if it has one.
/// A front end that can set no attribute writes the two as one annotation.
constexpr llvm::StringLiteral routineAttribute = "pragmata.routine";

/// The name of the function that a marker calls.
std::string markerName(MarkerKind, unsigned id, const llvm::json::Value &);

/// The kind and the id in such a name.
std::optional<std::pair<MarkerKind, unsigned>> parseMarkerName(llvm::StringRef);

struct Marker {
  static std::optional<Marker> of(llvm::Value &);
  static std::vector<Marker> allIn(llvm::Function &);

  bool beginsRegion() const { return kind < MarkerKind::End; }
  /// A string among the fields of its JSON.
  std::string field(llvm::StringRef name) const;
  /// Removes it, and leaves the meaning of the program without directives.
  void dissolve() const;

  llvm::CallInst *call;
  MarkerKind kind;
  unsigned id;
};

bool isMarker(const llvm::Function &);

/// Tells LLVM what each marker may do. Returns the functions that have any.
llvm::SmallVector<llvm::Function *> declareMarkers(llvm::Module &);

} // namespace pragmata
