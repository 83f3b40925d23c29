# CC=pragmata-cc CXX=pragmata-c++ cmake -B build -DOpenACC_{C,CXX}_FLAGS=-fopenacc
cmake_minimum_required(VERSION 3.16)
project(PragmataExamples C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
find_package(OpenACC REQUIRED)

add_executable(laplace laplace.c)
target_link_libraries(laplace PRIVATE OpenACC::OpenACC_C m)

add_executable(particles particles.cpp)
target_link_libraries(particles PRIVATE OpenACC::OpenACC_CXX)
