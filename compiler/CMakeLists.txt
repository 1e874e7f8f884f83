file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.cpp)
list(REMOVE_ITEM sources ${driver_sources})
list(FILTER driver_sources EXCLUDE REGEX "/main\\.cpp$")

bmc_add_layer(compiler ${sources})
target_link_libraries(bmc_compiler PUBLIC bmc_grammar bmc_runtime Boost::headers PRIVATE LLVM nlohmann_json::nlohmann_json)
target_include_directories(bmc_compiler SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})

# Generated headers stand alone, so they carry the text of bmc_call.h.
set(call_header ${PROJECT_SOURCE_DIR}/runtime/abi/bmc_call.h)
file(READ ${call_header} call_text)
file(CONFIGURE OUTPUT generated/bmc_call.inc CONTENT "R\"text(@call_text@)text\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${call_header})
target_include_directories(bmc_compiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

add_library(bmc_driver STATIC ${driver_sources})
target_link_libraries(bmc_driver PUBLIC bmc_compiler PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json TBB::tbb)
set_property(SOURCE driver/command_line.cpp codegen/backend.cpp PROPERTY COMPILE_DEFINITIONS BMC_VERSION="${PROJECT_VERSION}")

add_executable(bmc driver/main.cpp)
add_dependencies(bmc bmc_gibbs)
add_executable(bmc::bmc ALIAS bmc)
target_link_libraries(bmc PRIVATE bmc_driver)
set_target_properties(bmc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
