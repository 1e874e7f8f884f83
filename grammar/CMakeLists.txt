bmc_add_layer(grammar diagnostic.cpp parser.cpp words.cpp)
target_link_libraries(bmc_grammar PRIVATE Boost::headers utf8cpp)
