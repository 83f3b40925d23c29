// Limits unrolling. LLVM obeys any count in a loop's metadata.

#pragma once

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace pragmata {
/// Drops each request that exceeds a limit, with a remark that says which.
void limitUnrolling(llvm::PassBuilder &, const unsigned &maxTrips);
} // namespace pragmata
