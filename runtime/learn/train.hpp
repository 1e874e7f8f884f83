// Fits a network's parameters to data, through any engine.
#pragma once

#include "runtime/learn/information.hpp"
#include "runtime/learn/options.hpp"

namespace bmc::learn {

struct Candidate {
  Penalty penalty;
  std::size_t edges = 0;     // the penalty's groups that are not all 0
  Estimate loss;             // the pseudolikelihood's, if that is the method
  Estimate criterion;        // less is better
  bool is_unjudged = false;  // if those two are of earlier weights

  // Of a fit by pseudolikelihood, after a refit by the exact likelihood.
  struct Exact {
    double loss = 0;
    std::optional<double> criterion;
  };
  std::optional<Exact> exact;
};

// For each parameter: its 95% percentile interval, and the share of the resamples in which it is not 0.
struct Bootstrap {
  std::size_t resamples = 0;
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<double> kept;
};

struct Training {
  Method method = Method::Lbfgs;
  std::vector<Fit> restarts;  // of the chosen candidate, each with its loss and gain as `score` gives them
  std::size_t best = 0;
  std::vector<Candidate> candidates;
  std::size_t chosen = 0;
  std::optional<Information>
      information;  // if the fit is an unpenalised minimum, and it was asked for or cheap
  WeightKind weight_kind = WeightKind::Counts;
  double observations = 0;  // that the row weights are worth
  std::vector<std::string> warnings;
  std::optional<Bootstrap> bootstrap;

  [[nodiscard]] const Fit& fit() const { return restarts[best]; }
};

inline constexpr std::string_view kInterruptedTooEarly =
    "training was interrupted before its first loss was known";

// Gives a fit this loss, and the gain and the divergence that go with it.
void record_scores(const Likelihood& judge, const Sum& loss, Fit& fit);

Training train(const Task& task, const TrainOptions& given);

}  // namespace bmc::learn
