#pragma once

#include <ostream>

#include "compiler/query/fields.hpp"

namespace bmc::driver {

// Writes JSON as it goes.
class Json final : public Fields {
 public:
  // Writes one object and a line end.
  static void print(std::ostream& out, const std::function<void(Json&)>& fill);

  void text(std::string_view key, std::string_view value) override;
  void flag(std::string_view key, bool value) override;
  void count(std::string_view key, std::size_t value) override;
  void number(std::string_view key, std::optional<double> value) override;
  void object(std::string_view key, const Fill& fill) override;
  void array(std::string_view key, const Fill& fill) override;

 private:
  explicit Json(std::ostream& out) : out_(out) {}
  void begin_entry(std::string_view key);
  void nest(char open, char close, const Fill& fill);

  std::ostream& out_;
  std::string open_;  // the brackets not yet closed
  bool first_ = true;
};

}  // namespace bmc::driver
