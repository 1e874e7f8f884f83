// The subcommands, one file each, and the options that they take.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/driver/console.hpp"
#include "compiler/driver/json.hpp"
#include "compiler/formats/formats.hpp"
#include "compiler/query/engines.hpp"
#include "compiler/search/search.hpp"
#include "runtime/data/reader.hpp"
#include "runtime/data/survey.hpp"
#include "runtime/learn/options.hpp"
#include "runtime/support/files.hpp"

namespace bmc::driver {

// What the ranks of `train` and `score` divide among themselves.
enum class Sharing : std::uint8_t { Rows, Chunks, Restarts };

struct Options {
  std::string network;
  std::optional<formats::Format> format;
  std::optional<Coding> units;
  std::vector<std::string> defines;
  std::optional<double> temperature;
  EngineOptions engine;
  unsigned threads = 0;  // 0 for all
  bool json = false;
  bool mpi = false;
  std::optional<Sharing> sharing;

  std::string data;
  ReadOptions reading;
  std::string output;
  std::vector<std::string> clamps;
  std::string evidence;

  bool dot = false;  // explain

  std::string directory;  // compile
  bool shared = false;
  std::string name;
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

  search::SearchOptions searching;  // search
  ColumnRoles roles;

  bool impute = false;  // predict
  bool map = false;

  std::size_t count = 1;  // sample
  bool energy = false;

  std::optional<formats::Format> target_format;  // convert

  std::string manual_kind;  // manual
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
void search(const Options& options, const Console& console);
void convert(const Options& options, const Console& console);

formats::Format format_of_network(const Options& options);

// Reads NET, with -D and --temperature applied.
sema::Model load_model(const Options& options);
sema::Model read_model(const Options& options, std::string_view text);

// From --clamp and --evidence: a value for each unit, NaN where it is free.
std::vector<double> load_clamps(const Options& options, const sema::Model& model, const Console& console);

// Reads a data file, and notes what it passes over.
Dataset load_data(const std::string& file, const Network& network, const ReadOptions& reading,
                  const Console& console);

void write_search(Json& json, const search::Found& found, const Survey& survey);

Sharing choose_sharing(const Options& options, const Network& network);
void write_ranks(Json& json, const Options& options);

}  // namespace bmc::driver
