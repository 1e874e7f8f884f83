// The ways a job can fail that are not bugs in bmc. Any other exception is one.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace bmc {

// A file or value from the user is wrong. what() is the whole diagnostic.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& cause) : InputError("bmc", cause) {}

  // `detail` holds whole lines that follow the cause.
  InputError(const std::string& place, const std::string& cause, const std::string& detail = "")
      : std::runtime_error(fmt::format("{}: error: {}\n{}", place, cause, detail)) {}
};

// Z is 0: every state that agrees with some clamps is forbidden. Callers that know the row name it.
class ForbiddenError : public InputError {
 public:
  using InputError::InputError;
};

// The options contradict each other or are out of range.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The input is valid, but no trustworthy answer can be reached.
class NoAnswer : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace bmc
