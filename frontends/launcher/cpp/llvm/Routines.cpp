#include "Routines.h"

using namespace pragmata;

DeviceCalls::DeviceCalls(llvm::StringRef directive,
                         llvm::SmallVector<DeviceType> listed, bool hasNumber)
    : routine("acc_" + directive.str()), types(std::move(listed)) {
  bool isSet = directive == "set";
  if (isSet)
    routine += hasNumber ? "_device_num" : "_device_type";
  else if (hasNumber)
    routine += "_device";
  if (types.empty() && (hasNumber || !isSet))
    types.push_back(NoDevice);
}
