# Builds and installs libPragmataPlugin.so. See docs/library.md.
cmake_minimum_required(VERSION 3.20)

set(root "${CMAKE_CURRENT_LIST_DIR}/..")
if(DEFINED ENV{MLIR_SYS_220_PREFIX})
  set(default_prefix "$ENV{MLIR_SYS_220_PREFIX}")
else()
  set(default_prefix /usr/lib/llvm-22)
endif()
set(LLVM_PREFIX "${default_prefix}" CACHE PATH "Where LLVM and MLIR 22 are installed")
set(CARGO_TARGET_DIR "${CMAKE_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")
foreach(file IN ITEMS bin/clang++ lib/libMLIR.so)
  if(NOT EXISTS "${LLVM_PREFIX}/${file}")
    message(FATAL_ERROR "${LLVM_PREFIX} has no ${file}. Run ./dev setup, or set LLVM_PREFIX.")
  endif()
endforeach()

# MLIR tells types apart by how Clang spells their names.
set(CMAKE_CXX_COMPILER "${LLVM_PREFIX}/bin/clang++")
file(STRINGS "${root}/Cargo.toml" version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(Pragmata VERSION "${version}" LANGUAGES CXX)
include(CMakePackageConfigHelpers)
find_program(CARGO cargo REQUIRED)

if(CMAKE_BUILD_TYPE STREQUAL "Debug")
  set(profile dev)
  set(archive "${CARGO_TARGET_DIR}/debug/libpragmata_plugin.a")
else()
  set(profile release)
  set(archive "${CARGO_TARGET_DIR}/release/libpragmata_plugin.a")
endif()
add_custom_target(
  archive
  COMMAND "${CMAKE_COMMAND}" -E env "MLIR_SYS_220_PREFIX=${LLVM_PREFIX}" "TABLEGEN_220_PREFIX=${LLVM_PREFIX}"
          "${CARGO}" rustc --locked --package pragmata-plugin --crate-type staticlib
          --profile ${profile} --target-dir "${CARGO_TARGET_DIR}"
  BYPRODUCTS "${archive}"
  WORKING_DIRECTORY "${root}"
  USES_TERMINAL VERBATIM)

add_library(Plugin SHARED cpp/Plugin.cpp)
add_dependencies(Plugin archive)
set_target_properties(Plugin PROPERTIES OUTPUT_NAME PragmataPlugin INSTALL_RPATH "${LLVM_PREFIX}/lib")
target_compile_features(Plugin PRIVATE cxx_std_17)
target_compile_definitions(Plugin PRIVATE NDEBUG PRAGMATA_VERSION="${PROJECT_VERSION}")
target_include_directories(Plugin PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_LIST_DIR}/include>" "$<INSTALL_INTERFACE:include>")
target_include_directories(Plugin SYSTEM PUBLIC "${LLVM_PREFIX}/include")
# The archive holds a static MLIR, and a second MLIR would crash the host. With the shared one ahead of
# it, the linker takes from there only the C API, which no shared library has.
target_link_libraries(Plugin PUBLIC "${LLVM_PREFIX}/lib/libMLIR.so" "${LLVM_PREFIX}/lib/libLLVM.so" PRIVATE "${archive}")
# For MLIR's C API, whose static libraries a program in C links ahead of this one.
target_link_libraries(Plugin INTERFACE "$<$<LINK_LANGUAGE:C>:stdc++>")
target_link_options(Plugin PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map"
                    "LINKER:--gc-sections" "LINKER:--no-undefined")

set(TABLEGEN_DIR include/pragmata)
configure_package_config_file(PragmataConfig.cmake.in PragmataConfig.cmake
                              INSTALL_DESTINATION lib/cmake/Pragmata PATH_VARS TABLEGEN_DIR)
write_basic_package_version_file(PragmataConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS Plugin EXPORT PragmataTargets LIBRARY DESTINATION lib)
install(EXPORT PragmataTargets NAMESPACE Pragmata:: DESTINATION lib/cmake/Pragmata)
install(FILES "${PROJECT_BINARY_DIR}/PragmataConfig.cmake" "${PROJECT_BINARY_DIR}/PragmataConfigVersion.cmake"
        DESTINATION lib/cmake/Pragmata)
install(DIRECTORY include/ DESTINATION include)
install(DIRECTORY "${root}/dialects/ods/" DESTINATION "${TABLEGEN_DIR}")
