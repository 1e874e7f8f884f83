file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.cpp)
list(REMOVE_ITEM sources ${driver_sources} ${CMAKE_CURRENT_SOURCE_DIR}/api/jit.cpp)
list(FILTER driver_sources EXCLUDE REGEX "/main\\.cpp$")

bmc_add_layer(compiler ${sources})
target_link_libraries(bmc_compiler PUBLIC bmc_grammar bmc_runtime Boost::headers
                      PRIVATE LLVM nlohmann_json::nlohmann_json TBB::tbb Eigen3::Eigen)
target_include_directories(bmc_compiler SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
bmc_precompile_headers(bmc_compiler)

# Generated headers stand alone, so they carry the text of bmc_call.h.
set(call_header ${PROJECT_SOURCE_DIR}/runtime/abi/bmc_call.h)
file(READ ${call_header} call_text)
file(CONFIGURE OUTPUT generated/bmc_call.inc CONTENT "R\"text(@call_text@)text\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${call_header})
target_include_directories(bmc_compiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

add_library(bmc_driver STATIC ${driver_sources})
target_link_libraries(bmc_driver PUBLIC bmc_compiler PRIVATE LLVM CLI11::CLI11 nlohmann_json::nlohmann_json TBB::tbb ${CMAKE_DL_LIBS})
target_include_directories(bmc_driver SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
bmc_precompile_headers(bmc_driver)
set_property(SOURCE driver/command_line.cpp codegen/link/backend.cpp PROPERTY COMPILE_DEFINITIONS BMC_VERSION="${PROJECT_VERSION}")

file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(SOURCE codegen/link/library.cpp PROPERTY COMPILE_DEFINITIONS BMC_LIBRARIES_FROM_PROGRAMS="${libraries}")

# The public C++ API. Its headers lie in the build tree as they do once installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/api/bmc)
file(CREATE_LINK ${call_header} ${PROJECT_BINARY_DIR}/include/api/bmc/bmc_call.h SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/api/jit.hpp ${PROJECT_BINARY_DIR}/include/api/bmc/jit.hpp SYMBOLIC)
add_library(bmc_jit SHARED api/jit.cpp)
add_library(bmc::jit ALIAS bmc_jit)
target_link_libraries(bmc_jit PRIVATE bmc_compiler)
target_link_options(bmc_jit PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
target_compile_features(bmc_jit INTERFACE cxx_std_17)
target_include_directories(bmc_jit PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include/api>)
set_target_properties(bmc_jit PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} EXPORT_NAME jit SOVERSION 0
                      CXX_VISIBILITY_PRESET default)

add_executable(bmc driver/main.cpp)
add_dependencies(bmc bmc_gibbs)
add_executable(bmc::bmc ALIAS bmc)
target_link_libraries(bmc PRIVATE bmc_driver)
set_target_properties(bmc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
