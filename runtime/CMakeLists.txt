file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(linked_kernel|mpi_ranks)\\.cpp$")
bmc_add_layer(runtime ${sources})
target_link_libraries(bmc_runtime PRIVATE bmc_grammar Boost::headers csv::csv TBB::tbb lbfgs::lbfgs Eigen3::Eigen hwy::hwy
                      mpfr::mpfr)
target_include_directories(bmc_runtime SYSTEM PRIVATE ${Random123_INCLUDE_DIR} ${lemon_INCLUDE_DIR})
# Philox stores pairs of words through a wider type.
set_source_files_properties(solve/sample/sweep.cpp PROPERTIES COMPILE_OPTIONS -fno-strict-aliasing)
bmc_always_optimise(graph/min_fill.cpp graph/frontier.cpp graph/rotations.cpp graph/separator.cpp graph/dissection.cpp
                    solve/sample/sweep.cpp solve/reference/lane_passes.cpp solve/reference/lane_engine.cpp)
# At -O2, GCC neither vectorises nor unrolls their loops.
set_source_files_properties(support/matrix.cpp solve/reference/lane_states.cpp solve/planar/sums.cpp PROPERTIES
                            COMPILE_OPTIONS $<$<CONFIG:Release>:-O3> SKIP_PRECOMPILE_HEADERS ON)
file(GLOB_RECURSE vector_loops CONFIGURE_DEPENDS *_lanes.cpp)
set_source_files_properties(${vector_loops} PROPERTIES COMPILE_OPTIONS "$<IF:$<CONFIG:Release>,-O3,-O2>;-fno-strict-aliasing"
                            SKIP_PRECOMPILE_HEADERS ON)
if(BMC_SANITIZE)
  # These checks keep the sweep's vectors out of registers, and slow every sampled test tenfold.
  set_property(SOURCE solve/sample/sweep.cpp solve/sample/clusters_lanes.cpp solve/sample/forest_lanes.cpp
               APPEND PROPERTY COMPILE_OPTIONS
               -fno-sanitize=alignment,null,pointer-overflow,object-size -fno-sanitize-address-use-after-scope)
endif()
bmc_precompile_headers(bmc_runtime)

# What the libraries that bmc compiles for sampled and planar networks link with. It exports one C function.
add_library(bmc_gibbs SHARED link/linked_kernel.cpp)
target_link_libraries(bmc_gibbs PRIVATE bmc_runtime)
set_target_properties(bmc_gibbs PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} EXPORT_NAME runtime)
add_library(bmc::runtime ALIAS bmc_gibbs)

if(MPI_C_FOUND)
  add_library(bmc_mpi MODULE parallel/mpi_ranks.cpp)
  target_link_libraries(bmc_mpi PRIVATE bmc_runtime MPI::MPI_C)
  target_compile_definitions(bmc_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set_target_properties(bmc_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
