// The named fields of each query's result: the command's JSON keys, and the attributes of Python's results.
#pragma once

#include "compiler/query/check.hpp"
#include "compiler/query/conditioned.hpp"
#include "compiler/query/fields.hpp"
#include "compiler/query/infer.hpp"
#include "compiler/query/request.hpp"
#include "compiler/query/score.hpp"
#include "compiler/query/search.hpp"
#include "compiler/query/train.hpp"

namespace bmc {

void write_check(Fields& fields, const Network& network, const Verdict& verdict);
void write_inference(Fields& fields, const Network& network, const Inference& result);
void write_score(Fields& fields, const Network& network, const Scoring& result);
void write_least_energy(Fields& fields, const Network& network, const LeastEnergy& least, EngineKind engine,
                        bool with_cut);
void write_training(Fields& fields, const TrainedModel& model, const Request& request);
void write_search(Fields& fields, const SearchResult& found);

// The rest is what reports for people have in common with these.

inline constexpr std::array kSpreads{std::pair{"energy", &Moments::energy},
                                     std::pair{"magnetization", &Moments::magnetization}};

NameOf correlation_names(const Network& network, const Inference& result);

// The weight of the edges between the two sides. A max-cut file's weights are the negatives of ours.
double cut_of(const Network& network, const std::vector<double>& state);

std::string_view coding_of(const Network& network);
std::size_t hidden_count(const Network& network);

// All, but for the pairs that a search by the lasso kept neither in the end nor in any resample.
std::vector<std::size_t> listed_parameters(const TrainedModel& model, const Request& request);

// Null unless they were asked for and found.
const learn::Information* standard_errors(const TrainedModel& model, const Request& request);
bool is_post_selection(const TrainedModel& model, const Request& request);

}  // namespace bmc
