// Writes JSON as it goes, so that a result with millions of keys needs no tree.
#pragma once

#include <functional>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <string_view>

namespace bmc::driver {

using NameOf = std::function<std::string(std::size_t)>;

class Json {
 public:
  using Fill = std::function<void()>;

  // Writes one object and a line end.
  static void print(std::ostream& out, const std::function<void(Json&)>& fill);

  // Keys are ignored inside an array.
  void text(std::string_view key, std::string_view value);
  void flag(std::string_view key, bool value);
  void count(std::string_view key, std::size_t value);
  void number(std::string_view key, std::optional<double> value);  // must be finite
  void numbers(std::string_view key, std::span<const double> values, const NameOf& name_of);
  void object(std::string_view key, const Fill& fill);
  void array(std::string_view key, const Fill& fill);

 private:
  explicit Json(std::ostream& out) : out_(out) {}
  void begin_entry(std::string_view key);
  void nest(char open, char close, const Fill& fill);

  std::ostream& out_;
  std::string open_;  // the brackets not yet closed
  bool first_ = true;
};

}  // namespace bmc::driver
