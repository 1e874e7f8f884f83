// Compiles a network while the program runs. Installed as <bmc/jit.hpp>; link with bmc::jit.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "bmc/bmc_call.h"

namespace bmc {

// what() is the diagnostic that the bmc command would print, with options under their bare names.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  Error(const Error&) = default;
  Error& operator=(const Error&) = default;
  ~Error() override;
};

struct JitOptions {
  std::map<std::string, double> defines;  // override consts, as -D does
  std::optional<double> max_memory;       // bytes; by default half of what the process may use
  bool allow_sampling = false;            // otherwise a network too wide to be exact is an Error
};

// Copies share their code, and threads may call one at once.
class JitKernel {
 public:
  // A .bm file, or another format by its extension.
  static JitKernel load(const std::filesystem::path& file, const JitOptions& options = {});
  static JitKernel parse(const std::string& text, const JitOptions& options = {});

  // One row, with the network's own values and temperature. No workspace is needed.
  [[nodiscard]] bmc_call defaults() const;

  // As a compiled library's functions, but they throw Error, and use threads for many rows.
  void log_z(const bmc_call& call) const;
  void loss(const bmc_call& call) const;

  [[nodiscard]] bool exact() const;
  [[nodiscard]] const std::vector<double>& default_params() const;

  // In the order of a call's arrays.
  [[nodiscard]] std::vector<std::string> param_names() const;
  [[nodiscard]] std::vector<std::string> unit_names() const;
  [[nodiscard]] std::vector<std::string> edge_names() const;
  [[nodiscard]] std::vector<std::string> input_names() const;
  [[nodiscard]] std::vector<std::string> output_names() const;

 private:
  struct Compiled;
  explicit JitKernel(std::shared_ptr<const Compiled> compiled) : compiled_(std::move(compiled)) {}

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace bmc
