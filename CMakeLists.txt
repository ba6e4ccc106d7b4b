cmake_minimum_required(VERSION 3.25)
project(groundgate VERSION 0.1.0 DESCRIPTION "Ground-station command and telemetry gateway" LANGUAGES CXX)
include(GNUInstallDirs)

option(GROUNDGATE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GROUNDGATE_CONSOLE "Build the web console, which needs npm" ON)
option(GROUNDGATE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(GROUNDGATE_FUZZ "Build for libFuzzer, which needs clang" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Boost 1.81 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(LibArchive REQUIRED)
find_package(LibXml2 2.9.11 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(pugixml CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(Threads REQUIRED)
# These have no CMake target that is the same in every version.
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(mosquitto REQUIRED IMPORTED_TARGET libmosquitto)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/writer.h REQUIRED)
find_path(LIBFEC_INCLUDE_DIR fec.h REQUIRED)

# Fused multiply-add would round polynomials differently from one processor to the next.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # It fires on "text" + string: GCC bug 105329.
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_UNITY_BUILD)
  add_compile_options(-Wno-subobject-linkage)  # It takes the source files of a batch for headers.
endif()
add_compile_options(-fstack-protector-strong)
if(NOT GROUNDGATE_SANITIZE)
  # It needs the optimiser, and would hide from the sanitizers the calls that it replaces.
  add_compile_options("$<$<NOT:$<CONFIG:Debug>>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
else()
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
  # With the sanitizers' branches, g++ warns of this where it cannot happen. The optimised build still looks for it.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endif()

if(GROUNDGATE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_program(GROUNDGATE_CCACHE ccache)
if(GROUNDGATE_CCACHE AND PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${GROUNDGATE_CCACHE})
endif()

# Most of the time for a small file goes on its headers. So with CMAKE_UNITY_BUILD, which the presets turn on, each
# folder's files are compiled as one batch. The names that are private to them must therefore differ.
function(groundgate_batch_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    if(NOT IS_ABSOLUTE ${source})
      cmake_path(GET source PARENT_PATH folder)
      string(MAKE_C_IDENTIFIER "batch_${folder}" batch)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${batch})
    endif()
  endforeach()
endfunction()

# One library a folder, as groundgate::NAME. Includes are written from the top of the tree.
function(groundgate_library name)
  add_library(groundgate_${name} STATIC ${ARGN})
  add_library(groundgate::${name} ALIAS groundgate_${name})
  target_include_directories(groundgate_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_features(groundgate_${name} INTERFACE cxx_std_20)
  groundgate_batch_by_folder(groundgate_${name})
endfunction()

add_subdirectory(accessors)
add_subdirectory(protocols)
add_subdirectory(targets)
add_subdirectory(gateway)
add_subdirectory(tools)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(tools/packaging)
endif()

if(GROUNDGATE_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
