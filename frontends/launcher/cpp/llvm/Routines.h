// What the front ends need to call OpenACC's routines, as in openacc.h.

#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace pragmata {

constexpr int defaultQueue = -1, synchronous = -2;

/// `acc_device_t`. To the runtime, none is the current type.
enum DeviceType : uint8_t {
  NoDevice = 0,
  DefaultDevice = 1,
  HostDevice = 2,
  NotHostDevice = 4,
  NvidiaDevice = 5,
  RadeonDevice = 8,
};

/// What `init`, `shutdown` or `set` stands for: a call of `routine` for each of
/// `types`, which comes after the device's number if the directive has one.
struct DeviceCalls {
  DeviceCalls(llvm::StringRef directive, llvm::SmallVector<DeviceType> listed,
              bool hasNumber);

  std::string routine;
  llvm::SmallVector<DeviceType> types;
};

} // namespace pragmata
