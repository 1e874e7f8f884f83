#include "support/command.hpp"

#include <sys/wait.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "compiler/driver/run.hpp"
#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/networks.hpp"

namespace bmc::test {

namespace fs = std::filesystem;

Document::Document(const std::string& text) {
  const nlohmann::json leaves = nlohmann::json::parse(text).flatten();
  for (const auto& [pointer, value] : leaves.items()) {
    texts_[pointer] = value.is_string() ? value.get<std::string>() : value.dump();
    if (value.is_number()) numbers_[pointer] = value;
  }
}

Outcome bmc(std::vector<std::string> arguments) {
  std::ostringstream out;
  std::ostringstream err;
  const int status = driver::run(std::move(arguments), out, err);
  return {status, out.str(), err.str()};
}

Document bmc_json(std::vector<std::string> arguments) {
  arguments.emplace_back("--json");
  const Outcome outcome = bmc(std::move(arguments));
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return Document(outcome.out);
}

std::vector<double> saved_values() {
  return parse(read_file("out.bm")).values;
}

Outcome shell(const std::string& command) {
  const int status = std::system(("(" + command + ") > .shell 2>&1").c_str());
  Outcome outcome{WEXITSTATUS(status), read_file(".shell")};
  fs::remove(".shell");
  return outcome;
}

Scratch::Scratch()
    : directory_(fs::temp_directory_path() / ("bmc-test-" + std::to_string(std::random_device{}()))) {
  fs::create_directory(directory_);
  fs::current_path(directory_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::current_path(previous_, ignored);
  fs::remove_all(directory_, ignored);
}

std::vector<std::string> Scratch::files() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(directory_))
    names.push_back(fs::relative(entry.path(), directory_));
  std::ranges::sort(names);
  return names;
}

std::string public_data(const std::string& relative) {
  const char* directory = std::getenv("BMC_PUBLIC_DATA");
  REQUIRE(directory != nullptr);
  return fs::path(directory) / relative;
}

}  // namespace bmc::test
