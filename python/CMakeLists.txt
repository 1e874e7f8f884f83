find_package(Python 3.10 COMPONENTS Interpreter Development.Module QUIET)
bmc_require(Python_FOUND python3-dev)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "The Python module needs nanobind: ${Python_EXECUTABLE} -m pip install nanobind")
endif()

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_native PRIVATE bmc_compiler TBB::tbb)
# Without XLA's header, bmc.jax calls back through Python.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import jaxlib; print(jaxlib.__path__[0])"
                OUTPUT_VARIABLE jaxlib OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(jaxlib)
  # The header names members after their own types, which GCC otherwise refuses.
  set_property(SOURCE native/xla.cpp PROPERTY COMPILE_OPTIONS -isystem ${jaxlib}/include -fpermissive)
endif()
# numba and JAX bring their own LLVM, so nothing but the entry point may be visible.
target_link_options(_native PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)

if(SKBUILD)
  install(TARGETS _native DESTINATION bmc)
  install(TARGETS bmc bmc_gibbs RUNTIME DESTINATION bmc/bin LIBRARY DESTINATION bmc/bin)
  install(FILES _bmc_command.py DESTINATION .)
  if(TARGET bmc_mpi)
    install(TARGETS bmc_mpi DESTINATION bmc/bin)
  endif()
  set_property(TARGET _native bmc bmc_gibbs PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
else()
  # With python/ of the build tree on its path, Python imports the sources in place.
  set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY bmc)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bmc)
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} bmc/*.py bmc/*.pyi)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
  endforeach()
endif()
