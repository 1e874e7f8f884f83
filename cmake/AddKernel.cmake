# bmc_add_kernel(<target> <file.bm> [NAME <name>] [OPTIONS <options of bmc compile>...])
#
# Compiles a network and makes <target> a library to link, with <name>.h on its include path. It is compiled
# again whenever the file changes. The name defaults to the network's.

# Only a kernel that samples, or uses the planar solver, comes to depend on the runtime.
set(CMAKE_LINK_LIBRARY_USING_bmc_if_needed "LINKER:--push-state,--as-needed;<LINK_ITEM>;LINKER:--pop-state" CACHE INTERNAL "")
set(CMAKE_LINK_LIBRARY_USING_bmc_if_needed_SUPPORTED TRUE CACHE INTERNAL "")

# The build system must know the header's name before bmc has run.
function(bmc_name_of_network network result)
  cmake_path(GET network STEM LAST_ONLY name)
  string(REGEX REPLACE "[^A-Za-z0-9_]" "_" name "${name}")
  string(REGEX REPLACE "^([0-9].*)" "net_\\1" name "${name}")
  if(EXISTS "${network}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${network}")
    set(setting "^([^#\"]*;)?[ \t]*network[ \t]+\"?([A-Za-z_][A-Za-z0-9_]*)")
    file(STRINGS "${network}" line REGEX "${setting}" LIMIT_COUNT 1 ENCODING UTF-8)
    if("${line}" MATCHES "${setting}")
      set(name ${CMAKE_MATCH_2})
    endif()
  endif()
  set(${result} ${name} PARENT_SCOPE)
endfunction()

function(bmc_add_kernel target network)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" NAME OPTIONS)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "bmc_add_kernel: put OPTIONS before ${arg_UNPARSED_ARGUMENTS}")
  endif()
  cmake_path(ABSOLUTE_PATH network)
  if(NOT arg_NAME)
    bmc_name_of_network("${network}" arg_NAME)
  endif()
  set(directory ${CMAKE_CURRENT_BINARY_DIR}/${target}.kernel)
  set(archive ${directory}/lib${arg_NAME}.a)
  add_custom_command(
    OUTPUT ${directory}/${arg_NAME}.h ${archive}
    COMMAND ${CMAKE_COMMAND} -E env BMC_NO_CACHE=1
            $<TARGET_FILE:bmc::bmc> compile ${network} -o ${directory} --name ${arg_NAME} ${arg_OPTIONS}
    DEPENDS bmc::bmc ${network}
    COMMENT "Compiling the network ${arg_NAME}"
    VERBATIM)
  add_library(${target}_archive STATIC IMPORTED GLOBAL)
  set_target_properties(${target}_archive PROPERTIES IMPORTED_LOCATION ${archive}
                        INTERFACE_LINK_LIBRARIES "$<LINK_LIBRARY:bmc_if_needed,bmc::runtime>;m")
  add_library(${target} INTERFACE ${directory}/${arg_NAME}.h)
  target_include_directories(${target} INTERFACE ${directory})
  target_link_libraries(${target} INTERFACE ${target}_archive)
endfunction()
