# libFuzzer targets for every reader; ./dev fuzz builds them with clang and runs them.
set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)

add_library(fuzz_readers OBJECT readers.cpp)
target_link_libraries(fuzz_readers PUBLIC bmc_compiler)

if(BMC_FUZZ)
  add_custom_target(fuzzers)
  foreach(reader bm uai coo bqm maxcut qubo evidence table)
    add_executable(fuzz_${reader})
    target_link_libraries(fuzz_${reader} PRIVATE fuzz_readers)
    target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer LINKER:--defsym=LLVMFuzzerTestOneInput=fuzz_${reader})
    add_dependencies(fuzzers fuzz_${reader})
  endforeach()
endif()
