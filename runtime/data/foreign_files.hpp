// Knows the files that people mistake for text, so that a message can name the step that mends them.
#pragma once

#include <string>
#include <string_view>

namespace bmc {

// Throws InputError if `top` starts an archive, another program's binary file, or UTF-16.
void refuse_binary_file(const std::string& file, std::string_view top);

// Also for any other binary file, and for text such as ARFF that is no delimited table.
void require_delimited_text(const std::string& file, std::string_view top);

}  // namespace bmc
