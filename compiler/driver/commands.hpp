// The subcommands, one file each, and the options that they take.
#pragma once

#include <optional>
#include <string>

#include "compiler/driver/console.hpp"
#include "compiler/query/results.hpp"
#include "runtime/support/files.hpp"

namespace bmc::driver {

// What the ranks of `train` and `score` divide among themselves.
enum class Sharing : std::uint8_t { Rows, Chunks, Restarts };

// Beyond the request: the files to read and write, and what only the command can do.
struct Options : Request {
  bool json = false;
  bool mpi = false;
  std::optional<Sharing> sharing;

  std::string data;
  std::string output;

  bool dot = false;  // explain

  std::string directory;  // compile
  bool shared = false;
  std::string name;
  std::string cpu = "any";
  std::string emit;

  std::string partition_file;  // infer
  std::string marginal_file;

  std::string per_row;  // score

  bool saves_model = false;  // train and search
  std::string validation;
  std::string table;
  std::string trace;
  std::string plot;

  bool energy = false;  // sample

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
void scan(const Options& options, const Console& console);
void search(const Options& options, const Console& console);
void convert(const Options& options, const Console& console);

Sharing choose_sharing(const Options& options, const Network& network);

// The fields as one object, with the number of ranks if there is MPI.
void print_json(const Options& options, const Console& console, const std::function<void(Fields&)>& write);

}  // namespace bmc::driver
