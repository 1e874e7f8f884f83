# bmc_add_kernel(<target> <file.bm> [NAME <network>] [OPTIONS <options of bmc compile>...])
#
# Compiles a network and makes <target> a library to link, with NAME.h on its include path. It is compiled
# again whenever the file changes. NAME is needed only if the network's name is not the file's stem.
function(bmc_add_kernel target network)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" NAME OPTIONS)
  cmake_path(ABSOLUTE_PATH network)
  if(NOT arg_NAME)
    cmake_path(GET network STEM LAST_ONLY arg_NAME)
  endif()
  set(directory ${CMAKE_CURRENT_BINARY_DIR}/${target}.kernel)
  set(archive ${directory}/lib${arg_NAME}.a)
  add_custom_command(
    OUTPUT ${directory}/${arg_NAME}.h ${archive}
    COMMAND ${CMAKE_COMMAND} -E env BMC_NO_CACHE=1 $<TARGET_FILE:bmc::bmc> compile ${network} -o ${directory} ${arg_OPTIONS}
    DEPENDS bmc::bmc ${network}
    COMMENT "Compiling the network ${arg_NAME}"
    VERBATIM)
  add_library(${target} INTERFACE ${directory}/${arg_NAME}.h)
  target_include_directories(${target} INTERFACE ${directory})
  target_link_libraries(${target} INTERFACE ${archive} m)
endfunction()
