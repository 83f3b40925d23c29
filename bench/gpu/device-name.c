// Prints the name of the device that the environment selects, or fails.

#include <openacc.h>
#include <stdio.h>

int main(void) {
  acc_device_t type = acc_get_device_type();
  puts(acc_get_property_string(acc_get_device_num(type), type,
                               acc_property_name));
}
