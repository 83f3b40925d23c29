cmake_minimum_required(VERSION 3.20)
project(Lower LANGUAGES CXX)

find_package(Pragmata 0.1 REQUIRED)

add_executable(lower Lower.cpp)
target_compile_features(lower PRIVATE cxx_std_17)
target_link_libraries(lower PRIVATE Pragmata::Plugin)
