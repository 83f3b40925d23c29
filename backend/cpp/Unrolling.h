// LLVM unrolls by whatever count a loop's metadata gives, however large the
// code becomes.

#pragma once

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace pragmata {
/// Withdraws each request that is past a limit, with a remark that says which.
void limitUnrolling(llvm::PassBuilder &);
} // namespace pragmata
