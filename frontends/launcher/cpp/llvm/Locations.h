// Carries debug locations through MLIR as numbers, in place of line numbers.

#pragma once

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/JSON.h"

namespace llvm {
class Function;
class Instruction;
class Module;
} // namespace llvm

namespace pragmata {

class Locations {
public:
  /// Replaces all debug information of `sent` by numbers.
  void number(llvm::Module &sent);
  /// The file, line and column of each number, from 1 on.
  llvm::json::Array table() const;
  /// Gives `function` the locations that its numbers stand for. It was made of
  /// a unit that had the subprogram `origin`, which may be null.
  void restore(llvm::Function &function, llvm::DISubprogram *origin) const;

private:
  /// A place in the source, and perhaps a variable that gets a value there.
  struct Entry {
    llvm::DILocation *location;
    llvm::DILocalVariable *variable;
  };

  unsigned numberOf(llvm::DILocation *);
  void keepVariables(llvm::Instruction &, llvm::DISubprogram *scope);

  std::vector<Entry> entries;
  llvm::DenseMap<llvm::DILocation *, unsigned> numbers;
};

} // namespace pragmata
