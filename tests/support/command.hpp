// Runs the bmc command in this process, in a scratch directory.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace bmc::test {

// A JSON document by pointer: "/means/a", "/phases/0/name".
class Document {
 public:
  explicit Document(const std::string& text);

  [[nodiscard]] double number(const std::string& pointer) const { return numbers_.at(pointer); }
  // Any leaf: a string as it is, and anything else as JSON.
  [[nodiscard]] const std::string& text(const std::string& pointer) const { return texts_.at(pointer); }
  [[nodiscard]] bool has(const std::string& pointer) const { return texts_.contains(pointer); }
  [[nodiscard]] const std::map<std::string, std::string>& leaves() const { return texts_; }

 private:
  std::map<std::string, double> numbers_;
  std::map<std::string, std::string> texts_;
};

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

Outcome bmc(std::vector<std::string> arguments);

// Adds --json, and requires success.
Document bmc_json(std::vector<std::string> arguments);

// The values of the network in out.bm.
std::vector<double> saved_values();

// Runs another program through the shell. `out` holds both of its streams.
Outcome shell(const std::string& command);

// The working directory for as long as this lives.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::vector<std::string> files() const;

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
  std::filesystem::path directory_;
};

// A file under $BMC_PUBLIC_DATA. That data is not ours to distribute, so tests of it are hidden by default.
std::string public_data(const std::string& relative);

}  // namespace bmc::test
