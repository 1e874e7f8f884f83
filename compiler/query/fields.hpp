// Takes a result field by field, so that one with millions of keys needs no tree in between. The command
// makes JSON of it, and Python a dict.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace bmc {

using NameOf = std::function<std::string(std::size_t)>;

class Fields {
 public:
  using Fill = std::function<void()>;

  Fields() = default;
  Fields(const Fields&) = delete;
  Fields& operator=(const Fields&) = delete;
  virtual ~Fields() = default;

  // Keys are ignored inside an array.
  virtual void text(std::string_view key, std::string_view value) = 0;
  virtual void flag(std::string_view key, bool value) = 0;
  virtual void count(std::string_view key, std::size_t value) = 0;
  virtual void number(std::string_view key, std::optional<double> value) = 0;  // must be finite
  virtual void object(std::string_view key, const Fill& fill) = 0;
  virtual void array(std::string_view key, const Fill& fill) = 0;

  void numbers(std::string_view key, std::span<const double> values, const NameOf& name_of) {
    object(key, [&] {
      for (std::size_t index = 0; index < values.size(); ++index) number(name_of(index), values[index]);
    });
  }
};

}  // namespace bmc
