file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/linked_kernel\\.cpp$")
bmc_add_layer(runtime ${sources})
target_link_libraries(bmc_runtime PRIVATE bmc_grammar Boost::headers csv::csv TBB::tbb lbfgs::lbfgs Eigen3::Eigen hwy::hwy)
target_include_directories(bmc_runtime SYSTEM PRIVATE ${Random123_INCLUDE_DIR})
# Philox stores pairs of words through a wider type.
set_source_files_properties(gibbs/sweep.cpp PROPERTIES COMPILE_OPTIONS -fno-strict-aliasing)

# What the libraries that bmc compiles for sampled networks link with. It exports one C function.
add_library(bmc_gibbs SHARED abi/linked_kernel.cpp)
target_link_libraries(bmc_gibbs PRIVATE bmc_runtime)
set_target_properties(bmc_gibbs PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
