// The subcommands, one file each, and the options that they take.
#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "compiler/query/engines.hpp"
#include "compiler/sema/elaborate.hpp"
#include "runtime/data/reader.hpp"

namespace bmc::driver {

// Results go to `out`; messages and progress go to `err`.
struct Console {
  std::ostream& out;
  std::ostream& err;
};

struct Options {
  std::string network;
  std::vector<std::string> defines;
  std::optional<double> temperature;
  EngineOptions engine;
  unsigned threads = 0;  // 0 for all
  bool json = false;

  std::string data;
  ReadOptions reading;
  std::string output;
  std::vector<std::string> clamps;

  bool dot = false;

  bool shared = false;
  std::string cpu = "any";
  std::string emit;
};

void check(const Options& options, const Console& console);
void explain(const Options& options, const Console& console);
void compile(const Options& options, const Console& console);
void infer(const Options& options, const Console& console);
void score(const Options& options, const Console& console);

// Reads NET, with -D and --temperature applied.
sema::Model load_model(const Options& options);

// Reads a data file, and lists the columns that it leaves out.
Dataset load_data(const std::string& file, const Network& network, const ReadOptions& reading,
                  const Console& console);

}  // namespace bmc::driver
