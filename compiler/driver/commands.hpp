// The subcommands, one file each, and the options that they take.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/driver/console.hpp"
#include "compiler/formats/formats.hpp"
#include "compiler/query/engines.hpp"
#include "runtime/data/reader.hpp"
#include "runtime/learn/options.hpp"
#include "runtime/support/files.hpp"

namespace bmc::driver {

struct Options {
  std::string network;
  std::optional<formats::Format> format;
  std::optional<Coding> units;
  std::vector<std::string> defines;
  std::optional<double> temperature;
  EngineOptions engine;
  unsigned threads = 0;  // 0 for all
  bool json = false;

  std::string data;
  ReadOptions reading;
  std::string output;
  std::vector<std::string> clamps;
  std::string evidence;

  bool dot = false;  // explain

  bool shared = false;  // compile
  std::string cpu = "any";
  std::string emit;

  std::vector<std::string> pairs;  // infer
  bool moments = false;
  std::string partition_file;
  std::string marginal_file;

  std::string per_row;  // score

  learn::TrainOptions training;  // train
  bool saves_model = false;
  std::string validation;
  std::string table;
  std::string trace;
  std::string plot;

  bool impute = false;  // predict
  bool map = false;

  std::size_t count = 1;  // sample
  bool energy = false;

  std::optional<formats::Format> target_format;  // convert
};

void check(const Options& options, const Console& console);
void explain(const Options& options, const Console& console);
void compile(const Options& options, const Console& console);
void infer(const Options& options, const Console& console);
void score(const Options& options, const Console& console);
void train(const Options& options, const Console& console);
void predict(const Options& options, const Console& console);
void sample(const Options& options, const Console& console);
void map(const Options& options, const Console& console);
void convert(const Options& options, const Console& console);

formats::Format format_of_network(const Options& options);

// Reads NET, with -D and --temperature applied.
sema::Model load_model(const Options& options);

// From --clamp and --evidence: a value for each unit, NaN where it is free.
std::vector<double> load_clamps(const Options& options, const sema::Model& model, const Console& console);

// Reads a data file, and lists the columns that it leaves out.
Dataset load_data(const std::string& file, const Network& network, const ReadOptions& reading,
                  const Console& console);

// A file to write, if the option names one. It is opened at once, so that a bad path fails before the work,
// and it may not be one of the files that the command reads.
std::unique_ptr<AtomicFile> open_output(const std::string& file, const Options& options);

}  // namespace bmc::driver
