cmake_minimum_required(VERSION 3.20)
project(Register LANGUAGES C)

find_package(Pragmata 0.1 REQUIRED)

add_executable(register register.c)
target_link_libraries(register PRIVATE "${Pragmata_LLVM_PREFIX}/lib/libMLIRCAPIIR.a" Pragmata::Plugin)
