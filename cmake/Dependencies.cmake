# Finds the libraries. A missing one gets a message that names its Debian package.

macro(bmc_require found package)
  if(NOT ${found})
    message(FATAL_ERROR "bmc needs the package ${package}. On Debian 12: apt install ${package}")
  endif()
endmacro()

macro(bmc_find_package package name)
  find_package(${name} ${ARGN} QUIET)
  bmc_require(${name}_FOUND ${package})
endmacro()

# For C libraries that come with no CMake package.
function(bmc_find_library package name header)
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY ${name})
  bmc_require(${name}_INCLUDE_DIR ${package})
  bmc_require(${name}_LIBRARY ${package})
  add_library(${name}::${name} UNKNOWN IMPORTED)
  set_target_properties(${name}::${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

bmc_find_package(libboost1.81-dev Boost 1.81 CONFIG)
bmc_find_package(libfmt-dev fmt)
bmc_find_package(libutfcpp-dev utf8cpp)
bmc_find_package(libcli11-dev CLI11)
bmc_find_package(nlohmann-json3-dev nlohmann_json)
bmc_find_package(libtbb-dev TBB)
bmc_find_package(libeigen3-dev Eigen3)
bmc_find_library(libcsv-dev csv csv.h)
bmc_find_library(liblbfgs-dev lbfgs lbfgs.h)
bmc_find_library(libhwy-dev hwy hwy/highway.h)
bmc_find_library(libmpfr-dev mpfr mpfr.h)
find_path(lemon_INCLUDE_DIR lemon/matching.h)
bmc_require(lemon_INCLUDE_DIR liblemon-dev)
find_path(Random123_INCLUDE_DIR Random123/philox.h)
bmc_require(Random123_INCLUDE_DIR librandom123-dev)

if(BMC_MPI)
  find_package(MPI COMPONENTS C QUIET)
endif()

# LLVM's package accepts only an exact version, so ask llvm-config where a recent one is.
if(NOT LLVM_DIR)
  find_program(BMC_LLVM_CONFIG NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config-22 llvm-config)
  bmc_require(BMC_LLVM_CONFIG llvm-19-dev)
  execute_process(COMMAND ${BMC_LLVM_CONFIG} --cmakedir OUTPUT_VARIABLE LLVM_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
bmc_find_package(llvm-19-dev LLVM CONFIG)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "bmc needs LLVM 19 or later (the package llvm-19-dev), but found ${LLVM_VERSION}.")
endif()
# Debian's LLVM package names a link that belongs to llvm-19-dev. A search path to that link would hide the library's
# own package from dpkg-shlibdeps, and the .deb would not depend on it.
get_target_property(llvm_configurations LLVM IMPORTED_CONFIGURATIONS)
foreach(configuration IN LISTS llvm_configurations)
  get_target_property(llvm_library LLVM IMPORTED_LOCATION_${configuration})
  file(REAL_PATH ${llvm_library} llvm_library)
  set_property(TARGET LLVM PROPERTY IMPORTED_LOCATION_${configuration} ${llvm_library})
endforeach()
