// Sends the units to the compiler as a module of their own, and puts what comes
// back in their place.

#pragma once

#include "Inline.h"
#include "Locations.h"

#include "llvm/IR/Attributes.h"

namespace pragmata {

class Exchange {
public:
  explicit Exchange(llvm::Module &host) : host(host) {}

  /// Takes the bodies of `functions`, and returns them as bitcode. A query that
  /// stands in no unit goes along, as a declaration for the compiler to define.
  std::string send(llvm::ArrayRef<llvm::Function *> functions,
                   const Inliner &inliner);
  /// Moves the contents of `bitcode` into the host, and inlines the units.
  void receive(llvm::StringRef bitcode);

  Locations locations;
  /// The `routine` directive of each function that has or needs one.
  llvm::json::Object routines;

private:
  /// A function that was sent, for the sake of those that are made of it.
  struct Origin {
    std::string name;
    llvm::Function *function;
    llvm::DISubprogram *subprogram;
  };

  llvm::GlobalValue *declare(llvm::GlobalValue &, llvm::Module &sent);
  const Origin *originOf(llvm::StringRef name) const;
  llvm::GlobalValue *counterpart(llvm::GlobalValue &received);

  llvm::Module &host;
  /// The host's symbols, by their names in the module that was sent.
  llvm::StringMap<llvm::GlobalValue *> symbols;
  llvm::DenseMap<llvm::GlobalValue *, llvm::GlobalValue *> declarations;
  std::vector<Origin> origins;
};

} // namespace pragmata
