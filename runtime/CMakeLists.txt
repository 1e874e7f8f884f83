file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
bmc_add_layer(runtime ${sources})
target_link_libraries(bmc_runtime PRIVATE bmc_grammar Boost::headers csv::csv TBB::tbb)
