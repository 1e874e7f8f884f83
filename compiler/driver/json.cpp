#include "compiler/driver/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace bmc::driver {

void Json::print(std::ostream& out, const std::function<void(Json&)>& fill) {
  Json json(out);
  json.nest('{', '}', [&] { fill(json); });
  out << '\n';
}

void Json::begin_entry(std::string_view key) {
  out_ << (first_ ? "\n" : ",\n") << std::string(2 * open_.size(), ' ');
  if (open_.back() == '{') out_ << nlohmann::json(key) << ": ";
  first_ = false;
}

void Json::nest(char open, char close, const Fill& fill) {
  out_ << open;
  open_ += open;
  first_ = true;
  fill();
  open_.pop_back();
  if (!first_) out_ << '\n' << std::string(2 * open_.size(), ' ');
  out_ << close;
  first_ = false;
}

void Json::text(std::string_view key, std::string_view value) {
  begin_entry(key);
  out_ << nlohmann::json(value);
}

void Json::flag(std::string_view key, bool value) {
  begin_entry(key);
  out_ << nlohmann::json(value);
}

void Json::count(std::string_view key, std::size_t value) {
  begin_entry(key);
  out_ << value;
}

void Json::number(std::string_view key, std::optional<double> value) {
  // The library would write null, which here means "not defined".
  if (value && !std::isfinite(*value))
    throw std::logic_error("the result '" + std::string(key) + "' is not finite");
  begin_entry(key);
  out_ << (value ? nlohmann::json(*value + 0.0) : nlohmann::json());
}

void Json::object(std::string_view key, const Fill& fill) {
  begin_entry(key);
  nest('{', '}', fill);
}

void Json::array(std::string_view key, const Fill& fill) {
  begin_entry(key);
  nest('[', ']', fill);
}

}  // namespace bmc::driver
