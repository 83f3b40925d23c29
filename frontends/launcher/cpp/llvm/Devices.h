// What a module for devices needs apart from its constructs.

#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace pragmata {

/// Announces the globals in `declare` directives, gives `bind` its effect, and
/// tells LLVM that the runtime keeps the addresses that it gets.
void prepareForDevices(llvm::Module &);

} // namespace pragmata
