bmc_find_package(catch2 Catch2)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp grammar/*.cpp runtime/*.cpp compiler/*.cpp driver/*.cpp)
add_executable(bmc_tests ${sources})
target_include_directories(bmc_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bmc_tests PRIVATE bmc_driver Catch2::Catch2 nlohmann_json::nlohmann_json Eigen3::Eigen
                      diagnosis_kernel glass_kernel)
target_compile_definitions(bmc_tests PRIVATE BMC_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           BMC_BINARY_DIR="${PROJECT_BINARY_DIR}" BMC_C_COMPILER="${CMAKE_C_COMPILER}"
                           BMC_C_FLAGS="$<$<BOOL:${BMC_SANITIZE}>:-fsanitize=address>")
target_include_directories(bmc_tests SYSTEM PRIVATE ${Random123_INCLUDE_DIR})
# Optimising assertions takes longer than running them.
target_compile_options(bmc_tests PRIVATE -O0)
bmc_always_optimise(support/enumerate.cpp compiler/drafts.cpp)  # Eigen and fmt clash at -O0
target_precompile_headers(bmc_tests PRIVATE support/catch.hpp <filesystem> <functional> <random> <fmt/format.h>)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
add_dependencies(bmc_tests bmc train_diagnosis disorder)

# One CTest entry for each file, so that they run in parallel.
list(FILTER sources EXCLUDE REGEX "/support/")
# Tests that only repeat a path many times, to judge its statistics, would take minutes under the sanitizers.
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_test(NAME ${name} COMMAND bmc_tests --filenames-as-tags --warn NoAssertions
           "[#${name}]~[.]$<$<BOOL:${BMC_SANITIZE}>:~[statistics]>")
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "No tests ran")
endforeach()

set_tests_properties(learning modes strategy PROPERTIES COST 100)  # the longest start first

add_subdirectory(bench)
add_subdirectory(fuzz)

# The Python tests build this against an installed bmc. Here it only tells the linter how to compile it.
add_subdirectory(python/project EXCLUDE_FROM_ALL)
