#include "compiler/driver/manual.hpp"

#include <fmt/format.h>

#include "grammar/words.hpp"

namespace bmc::driver {
namespace {

using syntax::escaped;
using syntax::quote;
using Commands = std::vector<CommandHelp>;

std::string man_page(const std::string& version, const Commands& commands) {
  const auto roff = [](std::string_view text) { return "\\&" + escaped(text, "-"); };
  std::string page = fmt::format(R"(.TH BMC 1 "" "bmc {}"
.SH NAME
bmc \- the Boltzmann machine compiler
.SH SYNOPSIS
.B bmc
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
bmc solves, trains and compiles the Ising models and Boltzmann machines that .bm files describe.
Results go to standard output, and messages to standard error.
The full manual is in share/doc/bmc.
.SH COMMANDS
)",
                                 version);
  for (const CommandHelp& command : commands) {
    page += ".SS bmc " + command.name;
    for (const OptionHelp& option : command.options)
      page += option.is_positional() ? " " + option.names[0] : "";
    page += fmt::format("\n{}.\n", roff(command.text));
    for (const OptionHelp& option : command.options) {
      page += fmt::format(".TP\n\\fB{}\\fR \\fI{}{}\\fR\n{}\n",
                          roff(fmt::to_string(fmt::join(option.names, ", "))), roff(option.value),
                          fmt::join(option.choices, "|"), roff(option.text));
    }
  }
  return page + R"(.SH EXIT STATUS
0 when done, 1 for bad input, 2 for bad usage, 3 if no trustworthy answer could be reached, and 70 for a bug in bmc.
.SH ENVIRONMENT
Compiled code is kept under
.BR XDG_CACHE_HOME ,
unless
.B BMC_NO_CACHE
is set.
.B CC
links shared libraries.
)";
}

std::string bash_completion(const Commands& commands) {
  std::string names;
  std::string cases;
  for (const CommandHelp& command : commands) {
    names += command.name + ' ';
    std::string flags;
    for (const OptionHelp& option : command.options) {
      if (option.is_positional()) continue;
      for (const std::string& name : option.names) {
        flags += name + ' ';
        if (!option.choices.empty())
          cases +=
              fmt::format("  {}:{}:*) words='{}' ;;\n", command.name, name, fmt::join(option.choices, " "));
      }
    }
    cases += fmt::format("  {}:*:-*) words='{}' ;;\n", command.name, flags);
  }
  return fmt::format(R"(_bmc() {{
  local words=
  case ${{COMP_WORDS[1]}}:$3:$2 in
{}  esac
  ((COMP_CWORD == 1)) && words='{}--help --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _bmc bmc
)",
                     cases, names);
}

std::string zsh_completion(const Commands& commands) {
  std::string names;
  std::string cases;
  for (const CommandHelp& command : commands) {
    names += fmt::format("  {}\n", quote(command.name + ':' + command.text, "$`"));
    cases += command.name + ") _arguments";
    for (const OptionHelp& option : command.options) {
      std::string action = option.choices.empty() ? " " : fmt::format("({})", fmt::join(option.choices, " "));
      if (option.choices.empty() && (option.takes_path() || option.is_positional())) action = "_files";
      for (const std::string& name : option.names) {
        std::string word = fmt::format("*{}[{}]", name, escaped(option.text, "[]:"));
        if (option.takes_value()) word += ":value:" + action;
        cases += " \\\n  " + quote(option.is_positional() ? fmt::format(":{}:{}", name, action) : word, "$`");
      }
    }
    cases += " ;;\n";
  }
  return fmt::format(R"(#compdef bmc
local -a subcommands=(
{})
if ((CURRENT == 2)); then
  _describe command subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, cases);
}

std::string fish_completion(const Commands& commands) {
  std::string text;
  for (const CommandHelp& command : commands) {
    text += fmt::format("complete -c bmc -f -n __fish_use_subcommand -a {} -d {}\n", command.name,
                        quote(command.text, "$"));
    for (const OptionHelp& option : command.options) {
      if (option.is_positional()) continue;
      text += fmt::format("complete -c bmc -n '__fish_seen_subcommand_from {}'", command.name);
      for (const std::string& name : option.names)
        text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      if (option.takes_value()) text += option.takes_path() ? " -r" : " -x";
      if (!option.choices.empty()) text += fmt::format(" -a '{}'", fmt::join(option.choices, " "));
      text += fmt::format(" -d {}\n", quote(option.text, "$"));
    }
  }
  return text;
}

}  // namespace

std::string manual(const std::string& kind, const std::string& version, const Commands& commands) {
  if (kind == "man") return man_page(version, commands);
  if (kind == "bash") return bash_completion(commands);
  return kind == "zsh" ? zsh_completion(commands) : fish_completion(commands);
}

}  // namespace bmc::driver
