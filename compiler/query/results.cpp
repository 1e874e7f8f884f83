#include "compiler/query/results.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/model/spelling.hpp"
#include "runtime/support/compensated.hpp"

namespace bmc {
namespace {

using plan::Phase;

void write_cost(Fields& fields, std::initializer_list<const Phase*> phases) {
  double work = 0;
  std::optional<double> memory;
  for (const Phase* phase : phases) {
    work += work_of(*phase);
    if (phase->plan) memory = std::max(memory.value_or(0), phase->plan->table_bytes());
  }
  fields.number("work", work);
  fields.number("memory", memory);
}

void write_verdict(Fields& fields, const Network& network, bool decimatable, EngineKind engine,
                   std::uint32_t width, const std::vector<UnitId>& core) {
  fields.flag("decimatable", decimatable);
  fields.text("engine", name_of(engine));
  fields.count("width", width);
  fields.array("core", [&] {
    for (const UnitId unit : core) fields.text("", network.unit_name(unit));
  });
}

void write_engine(Fields& fields, EngineKind engine, bool exact) {
  fields.text("engine", name_of(engine));
  fields.flag("exact", exact);
}

void write_estimates(Fields& fields, const Network& network, const Score& score, bool errors) {
  const auto part = [&](const std::optional<Estimate>& estimate) {
    return estimate ? std::optional(errors ? estimate->error : estimate->value) : std::nullopt;
  };
  fields.number("loss", errors ? score.loss.total_error : score.loss.total);
  fields.number("information_gain", part(score.information_gain));
  fields.number("divergence", part(score.divergence));
  fields.numbers("gradient", errors ? score.loss.gradient_errors : score.loss.gradient,
                 std::bind_front(&Network::parameter_name, &network));
}

void write_fit(Fields& fields, const learn::Fit& fit) {
  fields.number("loss", fit.is_unjudged ? std::nullopt : std::optional(fit.best.loss));
  fields.number("information_gain", fit.best.information_gain);
  fields.count("iterations", fit.iterations);
  fields.text("stop_reason", name_of(fit.stop_reason));
  fields.number("divergence", fit.best.divergence);
  fields.number("validation_loss", fit.best.validation_loss);
}

void write_candidate(Fields& fields, const learn::Candidate& candidate, bool is_pseudo) {
  fields.number("l1", candidate.penalty.l1);
  fields.number("l2", candidate.penalty.l2);
  fields.count("edges", candidate.edges);
  const auto write = [&](std::string_view key, double number) {
    fields.number(key, candidate.is_unjudged ? std::nullopt : std::optional(number));
  };
  write(is_pseudo ? "pseudo_loss" : "loss", candidate.loss.value);
  write("loss_stderr", candidate.loss.error);
  write("criterion", candidate.criterion.value);
  write("criterion_stderr", candidate.criterion.error);
  if (!is_pseudo) return;
  fields.number("loss", candidate.exact ? std::optional(candidate.exact->loss) : std::nullopt);
  fields.number("exact_criterion", candidate.exact ? candidate.exact->criterion : std::nullopt);
}

// What training and a search by the lasso have in common.
void write_path(Fields& fields, const TrainedModel& model, const Request& request) {
  const learn::Training& training = model.training;
  fields.text("method", name_of(training.method));
  fields.flag("exact", model.exact_loss);
  fields.number("l1", training.candidates[training.chosen].penalty.l1);
  fields.count("chosen", training.chosen);
  fields.array("candidates", [&] {
    for (const learn::Candidate& candidate : training.candidates)
      fields.object("",
                    [&] { write_candidate(fields, candidate, training.method == learn::Method::Pseudo); });
  });
  fields.array("warnings", [&] {
    for (const std::string& warning : training.warnings) fields.text("", warning);
  });
  const auto by_parameter = [&](std::string_view key, const auto& numbers) {
    fields.object(key, [&] {
      for (const std::size_t index : listed_parameters(model, request))
        fields.number(model.network.parameter_name(index), numbers[index]);
    });
  };
  if (const learn::Information* information = standard_errors(model, request)) {
    fields.flag("post_selection", is_post_selection(model, request));
    by_parameter("standard_errors", information->standard_errors);
  }
  if (!training.bootstrap) return;
  fields.object("bootstrap", [&] {
    fields.count("resamples", training.bootstrap->resamples);
    by_parameter("lower", training.bootstrap->lower);
    by_parameter("upper", training.bootstrap->upper);
    by_parameter("kept", training.bootstrap->kept);
  });
}

void write_units(Fields& fields, const Network& network, const Quantities& quantities) {
  fields.object("means", [&] {
    for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
      if (!network.is_categorical(unit)) fields.number(network.unit_name(unit), quantities.means[unit]);
    }
  });
  fields.object("marginals", [&] {
    auto next = quantities.marginals.begin();
    for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
      if (network.state_counts[unit] == 0) continue;
      fields.array(network.unit_name(unit), [&] {
        for (int left = network.state_counts[unit]; left > 0; --left) fields.number("", *next++);
      });
    }
  });
}

void write_on_states(Fields& fields, const Network& network) {
  fields.object("on_states", [&] {
    for (const UnitId unit : network.visible_units()) {
      if (network.state_counts[unit] == 2)
        fields.text(network.unit_name(unit), state_label(network, unit, 1));
    }
  });
}

}  // namespace

void write_check(Fields& fields, const Network& network, const Verdict& verdict) {
  const std::vector<Phase>& phases = verdict.phases;
  const plan::Strategy& queries = verdict.queries;
  std::vector<UnitId> core;
  std::ranges::set_union(phases.front().core, phases.back().core, std::back_inserter(core));
  fields.count("units", network.unit_count());
  fields.count("edges", network.edges.size());
  fields.count("terms", network.joint_term_count());
  fields.count("forbidden", network.forbidden.size());
  fields.count("parameters", network.values.size());
  write_verdict(fields, network, decimatable(phases), engine_of(phases), width_of(phases), core);
  write_cost(fields, {&phases.front(), &phases.back()});
  fields.object("queries", [&] {
    fields.text("engine", name_of(queries.engine()));
    fields.count("width", width_of(queries.phases));
    fields.number("seconds", queries.seconds);
  });
  fields.array("phases", [&] {
    for (const Phase& phase : phases) {
      fields.object("", [&] {
        fields.text("name", phase.name);
        write_verdict(fields, network, phase.decimatable(), phase.engine(), phase.width, phase.core);
        write_cost(fields, {&phase});
        fields.count("slices", slices_of(phase));
        fields.text("reason", phase.reason);
      });
    }
  });
}

void write_inference(Fields& fields, const Network& network, const Inference& result) {
  const auto write = [&](const Quantities& quantities, Moments MomentsWithErrors::* part) {
    fields.number("log_z", quantities.log_z);
    write_units(fields, network, quantities);
    fields.numbers("correlations", quantities.correlations, correlation_names(network, result));
    fields.numbers("gradient", quantities.gradient, std::bind_front(&Network::parameter_name, &network));
    if (!result.moments) return;
    for (const auto& [name, member] : kSpreads) {
      const Spread spread = (*result.moments).*part.*member;
      fields.object(name, [&] {
        fields.number("mean", spread.mean);
        fields.number("variance",
                      std::isnan(spread.variance) ? std::nullopt : std::optional(spread.variance));
      });
    }
  };
  write_engine(fields, result.engine, !result.errors);
  write(result, &MomentsWithErrors::value);
  if (result.errors) fields.object("stderr", [&] { write(*result.errors, &MomentsWithErrors::error); });
}

void write_score(Fields& fields, const Network& network, const Scoring& result) {
  write_engine(fields, result.engine, result.exact());
  fields.count("rows", result.rows);
  fields.number("total_weight", result.total_weight);
  write_estimates(fields, network, result, false);
  if (!result.exact()) fields.object("stderr", [&] { write_estimates(fields, network, result, true); });
}

void write_least_energy(Fields& fields, const Network& network, const LeastEnergy& least, EngineKind engine,
                        bool with_cut) {
  const GroundState& found = least.found;
  write_engine(fields, engine, engine != EngineKind::Gibbs);
  fields.number("energy", least.energy);
  if (with_cut) fields.number("cut", cut_of(network, found.state));
  found.count ? fields.count("ground_states", *found.count) : fields.number("ground_states", std::nullopt);
  fields.number("log_ground_states", found.log_count);
  if (!found.log_count) fields.text("why_not_counted", least.why_not_counted);
  if (found.seconds_to_best) fields.number("seconds_to_best", found.seconds_to_best);
  const NameOf name_of = std::bind_front(&Network::unit_name, &network);
  fields.numbers("state", found.state, name_of);
  if (least.lowest.empty()) return;
  fields.array("states", [&] {
    for (const StateWithEnergy& each : least.lowest) {
      fields.object("", [&] {
        fields.number("energy", each.energy);
        fields.numbers("state", each.state, name_of);
      });
    }
  });
}

void write_training(Fields& fields, const TrainedModel& model, const Request& request) {
  const learn::Training& training = model.training;
  write_fit(fields, training.fit());
  write_path(fields, model, request);
  fields.text("engine", model.engine ? name_of(*model.engine) : "none");
  fields.number("l2", training.candidates[training.chosen].penalty.l2);
  fields.count("edges", training.candidates[training.chosen].edges);
  if (model.pseudo_loss) fields.number("pseudo_loss", model.pseudo_loss);
  fields.array("restarts", [&] {
    for (const learn::Fit& fit : training.restarts) fields.object("", [&] { write_fit(fields, fit); });
  });
  fields.text("coding", coding_of(model.network));
  write_on_states(fields, model.network);
  fields.text("weight_kind", name_of(training.weight_kind));
}

void write_search(Fields& fields, const SearchResult& found) {
  fields.count("width", found.width);
  fields.number("cost", found.cost);
  fields.number("loss", found.loss);
  fields.number("validation_loss", found.validation_loss);
  fields.count("edges", found.edges);
  fields.count("hidden", hidden_count(found.network));
  fields.count("moves", found.moves);
  fields.text("stop_reason", name_of(found.stop_reason));
  write_on_states(fields, found.network);
  fields.object("left_out", [&] {
    for (const auto& [column, why] : found.survey.left_out) fields.text(column, why);
  });
  if (found.all_pairs) write_path(fields, *found.all_pairs, {.lasso = true});
}

std::vector<std::size_t> listed_parameters(const TrainedModel& model, const Request& request) {
  const Network& network = model.network;
  const std::optional<learn::Bootstrap>& bootstrap = model.training.bootstrap;
  const std::size_t joining = network.edges.size() + network.joint_term_count();
  std::vector<std::size_t> listed;
  for (std::size_t index = 0; index < network.values.size(); ++index) {
    if (!request.lasso || index >= joining || network.values[index] != 0 ||
        (bootstrap && bootstrap->kept[index] > 0))
      listed.push_back(index);
  }
  return listed;
}

NameOf correlation_names(const Network& network, const Inference& result) {
  return [&](std::size_t index) {
    if (index < network.edges.size()) return network.edge_name(index);
    index -= network.edges.size();
    if (index >= result.other_pairs.size())
      return network.product_name(network.terms[index - result.other_pairs.size()].literals);
    return network.pair_name(result.other_pairs[index].first, result.other_pairs[index].second);
  };
}

std::string_view coding_of(const Network& network) {
  return network.coding == Coding::Bipolar ? "bipolar" : "binary";
}

const learn::Information* standard_errors(const TrainedModel& model, const Request& request) {
  return (request.training.standard_errors || request.lasso) && model.training.information
             ? &*model.training.information
             : nullptr;
}

bool is_post_selection(const TrainedModel& model, const Request& request) {
  return request.training.refit || model.network.origin.searched;
}

std::size_t hidden_count(const Network& network) {
  return std::ranges::count(network.roles, Role::Hidden);
}

double cut_of(const Network& network, const std::vector<double>& state) {
  Compensated cut;
  for (const Edge& edge : network.edges)
    cut += state[edge.a] == state[edge.b] ? 0 : -edge.weight.value(network.values.data());
  return cut.value();
}

}  // namespace bmc
