// A directive in HLFIR: its marks, and the places where code is added for it.
//
//   ahead; Begin; [loop: Iteration;] head; Body; scope; End; after

#pragma once

#include "../Directives.h"
#include "Variables.h"

#include "llvm/ADT/StringSet.h"

#include <list>

namespace pragmata::fortran {

struct MarkCall {
  static std::optional<MarkCall> of(Operation *);

  Mark kind;
  unsigned id;
};

/// What a directive lists, as the IR has it.
struct Variable {
  Listed listed;
  /// A whole variable or component, with its descriptor if it has one.
  Value whole;
  /// The element or the section of it that is meant, if not all is.
  hlfir::DesignateOp section;
};

struct Region {
  Builder ahead() const { return Builder::before(begin); }
  Builder head() const { return Builder::before(body); }
  Extent extent() const { return {begin, end}; }
  /// The code that uses its copies.
  Extent scope() const { return {body, isCompute() ? end : nullptr}; }

  void onScopeExit(llvm::function_ref<void(Builder &)> build) const;

  bool isCompute() const { return directive.kind == Directive::Compute; }
  bool isLoop() const { return directive.kind == Directive::Loop; }
  /// The compute construct that it is or stands in.
  Region *compute();
  /// The outermost OpenACC loop around it.
  const Region *outermostLoop() const;
  /// Whether it is a loop whose iterations the program says to be independent.
  bool isPromised();

  /// Those of an outer directive's copies, once that has made them.
  SmallVector<Variable> variables() const;
  bool lists(Value whole, llvm::function_ref<bool(const Listed &)> how) const;
  /// All regions within it, outermost first.
  SmallVector<Region *> descendants() const;
  SmallVector<Region *> withDescendants();
  void keepInOrder(const llvm::Twine &why);
  void warn(const llvm::Twine &message) const;

  /// Whether the variables that it shares may have their values on a device.
  bool isMirrored() const { return isCompute() && directive.data; }

  Directive &directive;
  unsigned id;
  Operation *begin = nullptr, *iteration = nullptr, *body = nullptr,
            *end = nullptr;
  SmallVector<Value> operands = {};
  SmallVector<fir::PrefetchOp> prefetches = {};
  /// The arrays that it has made contiguous, each with the result.
  SmallVector<std::pair<Value, Value>> packed = {};
  Region *parent = nullptr;
  SmallVector<Region *> children = {};
  /// Why it must run on one thread, if it must.
  std::string inOrder = {};
  /// The unique names of the scalars that it writes and that are read later.
  llvm::StringSet<> live = {};
};

/// Those that are only for data, or else all others. Outer regions come first.
std::list<Region> findRegions(mlir::func::FuncOp, Directives &, bool isData);

} // namespace pragmata::fortran
