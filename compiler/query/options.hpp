// Every option of a request: its name, and how its value is read and checked.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compiler/query/request.hpp"

namespace bmc {

struct Option {
  enum class Kind : std::uint8_t {
    Switch,  // its value is 1 or 0
    Single,
    Repeated,
    Names  // repeated, with one column's name each time
  };

  std::string_view name;
  Kind kind = Kind::Single;
  std::string value;  // its form, such as SIZE or {adaptive,paper}

  std::function<void(const std::string&)> set;  // throws UsageError
};

class RequestOptions {
 public:
  // The options write to the request, which must outlive them.
  explicit RequestOptions(Request& request);

  [[nodiscard]] const Option& operator[](std::string_view name) const;

 private:
  std::vector<Option> options_;
};

// For an option that only one front end has. `choose` is given the index of the word.
Option choice_option(std::string_view name, const std::vector<std::string>& words,
                     const std::function<void(int)>& choose);

}  // namespace bmc
