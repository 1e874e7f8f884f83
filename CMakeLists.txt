cmake_minimum_required(VERSION 3.25)
project(bmc VERSION 0.1.0 DESCRIPTION "The Boltzmann machine compiler" LANGUAGES C CXX)

option(BMC_TESTS "Build the tests and the example experiments" ${PROJECT_IS_TOP_LEVEL})
option(BMC_WERROR "Treat compiler warnings as errors" OFF)
option(BMC_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)
include(cmake/AddKernel.cmake)

add_subdirectory(grammar)
add_subdirectory(runtime)
add_subdirectory(compiler)

if(BMC_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
