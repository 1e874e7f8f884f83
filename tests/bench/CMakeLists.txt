# Built only by the target `bench_programs`; ./dev bench runs them.
set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)

add_executable(write_network write_network.cpp)
target_link_libraries(write_network PRIVATE bmc_settings fmt::fmt)

add_executable(kernel_bench kernel_bench.cpp scalar_peer.cpp)
target_link_libraries(kernel_bench PRIVATE bmc_compiler)
target_include_directories(kernel_bench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
set_source_files_properties(scalar_peer.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-ffp-contract=fast;-fno-math-errno")
target_compile_definitions(kernel_bench PRIVATE BMC_BENCH_DIR="${CMAKE_CURRENT_BINARY_DIR}")

# The peer is measured against the libraries that `bmc compile` writes, loaded by name.
function(add_bench_library units cpu)
  set(library ${CMAKE_CURRENT_BINARY_DIR}/${cpu}/libsp${units}.so)
  add_custom_command(OUTPUT ${library} COMMAND bmc compile sp${units}.bm -o ${cpu} --shared --cpu ${cpu}
                     DEPENDS bmc sp${units}.bm)
  target_sources(bench_programs PRIVATE ${library})
endfunction()

add_executable(sweep_bench sweep_bench.cpp)
target_link_libraries(sweep_bench PRIVATE bmc_compiler)

add_custom_target(bench_programs DEPENDS kernel_bench sweep_bench)
foreach(units 32 256 4096 100000)
  add_custom_command(OUTPUT sp${units}.bm COMMAND write_network ${units} > sp${units}.bm DEPENDS write_network)
  add_bench_library(${units} any)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    add_bench_library(${units} avx2)
  endif()
endforeach()
target_link_libraries(kernel_bench PRIVATE ${CMAKE_DL_LIBS})
