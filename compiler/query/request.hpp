// What a user asks for, whether through the command or through Python, and the inputs that it names.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler/front/formats/formats.hpp"
#include "compiler/query/engines.hpp"
#include "compiler/search/search.hpp"
#include "runtime/data/reader.hpp"
#include "runtime/data/survey.hpp"
#include "runtime/learn/options.hpp"

namespace bmc {

struct Request {
  std::string network;  // its file
  std::optional<formats::Format> format;
  std::optional<Coding> units;
  std::vector<std::string> defines;
  std::optional<double> temperature;

  EngineOptions engine;
  unsigned threads = 0;  // 0 for all
  ReadOptions reading;
  std::vector<std::string> clamps;
  std::string evidence;

  std::vector<std::string> pairs;  // infer
  bool moments = false;

  learn::TrainOptions training;  // train

  search::SearchOptions searching;  // search
  bool lasso = false;

  ColumnRoles roles;

  bool impute = false;  // predict
  bool map = false;

  std::vector<double> temperatures;  // scan

  std::size_t count = 1;  // sample
  std::size_t best = 0;   // map; 0 if no list of states is asked for
};

formats::Format format_of_network(const Request& request);

// With the defines and the temperature applied.
sema::Model load_model(const Request& request);
sema::Model read_model(const Request& request, std::string_view text);

// From the clamps and the evidence: a value for each unit, NaN where it is free.
std::vector<double> load_clamps(const Request& request, const sema::Model& model);

// A file's name, or a table in memory.
using DataSource = std::variant<std::string, DataTable>;

// The engine's on_note is told what was passed over.
Dataset load_data(const DataSource& source, const Network& network, const ReadOptions& reading,
                  const EngineOptions& engine);
Dataset load_rows_to_predict(const DataSource& source, const Network& network, const Request& request,
                             const EngineOptions& engine);

}  // namespace bmc
