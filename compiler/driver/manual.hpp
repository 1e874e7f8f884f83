// The man page and shell completions, made from the same definitions as --help.
#pragma once

#include <string>
#include <vector>

namespace bmc::driver {

struct OptionHelp {
  std::vector<std::string> names;  // with their dashes; a positional argument has one without
  std::string value;               // what it takes, such as FILE; empty for a flag
  std::vector<std::string> choices;
  std::string text;

  [[nodiscard]] bool is_positional() const { return !names[0].starts_with('-'); }
  [[nodiscard]] bool takes_value() const { return !value.empty() || !choices.empty(); }
  [[nodiscard]] bool takes_path() const { return value == "FILE" || value == "DIR"; }
};

struct CommandHelp {
  std::string name;
  std::string text;
  std::vector<OptionHelp> options;
};

inline const std::vector<std::string> kManualKinds{"man", "bash", "zsh", "fish"};

std::string manual(const std::string& kind, const std::string& version,
                   const std::vector<CommandHelp>& commands);

}  // namespace bmc::driver
