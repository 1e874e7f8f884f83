# Compiler settings shared by all of bmc's own targets, and the function that declares a layer.

add_library(bmc_settings INTERFACE)
target_compile_options(bmc_settings INTERFACE -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                       # Fused multiply-adds would break compensated sums and differ between machines.
                       -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  # libstdc++ 12 uses a deprecated function inside std::stable_sort, and clang blames the caller.
  target_compile_options(bmc_settings INTERFACE -Wno-deprecated-declarations)
endif()
if(BMC_WERROR)
  target_compile_options(bmc_settings INTERFACE -Werror)
endif()
if(BMC_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(bmc_settings INTERFACE ${sanitizers} -fno-omit-frame-pointer)
  target_compile_definitions(bmc_settings INTERFACE _GLIBCXX_ASSERTIONS)
  target_link_options(bmc_settings INTERFACE ${sanitizers})
endif()

if(BMC_FUZZ)
  target_compile_options(bmc_settings INTERFACE -fsanitize=fuzzer-no-link)
endif()

# Declares the library bmc_<layer>. Its include root holds a link to its own directory and nothing
# else, so including a header of a layer that is not linked fails to compile.
function(bmc_add_layer layer)
  set(root ${PROJECT_BINARY_DIR}/include/${layer})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${layer} SYMBOLIC)
  add_library(bmc_${layer} STATIC ${ARGN})
  target_include_directories(bmc_${layer} PUBLIC ${root})
  target_link_libraries(bmc_${layer} PUBLIC bmc_settings fmt::fmt)
endfunction()

# Saves about a third of the time to compile a layer of many files. The linter still finds missing includes.
function(bmc_precompile_headers target)
  target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <filesystem> <functional> <map> <memory> <optional>
                            <span> <vector>)
endfunction()

# Files that are optimised in every kind of build, since they would otherwise take most of the tests' time.
function(bmc_always_optimise)
  set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS -O2)
  set_property(SOURCE ${ARGN} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endfunction()
