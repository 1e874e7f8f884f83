#include "compiler/driver/training_report.hpp"

#include <cmath>

#include "compiler/driver/report.hpp"
#include "runtime/support/text.hpp"

namespace bmc::driver {
namespace {

using learn::Fit;
using learn::TracePoint;

// "a=1 b=yes colour=red", for the units of an edge, bias or term that have states.
std::string on_states_of(const Network& network, const Parameter& parameter) {
  Product literals;
  if (parameter.kind == Parameter::Kind::Bias) literals = {{parameter.index}};
  if (parameter.kind == Parameter::Kind::Edge)
    literals = {{network.edges[parameter.index].a}, {network.edges[parameter.index].b}};
  if (parameter.kind == Parameter::Kind::Term) literals = network.terms[parameter.index].literals;
  std::string text;
  for (const Literal literal : literals) {
    if (network.roles[literal.unit] != Role::RealInput)
      text += fmt::format("{}{}={}", text.empty() ? "" : " ", network.unit_name(literal.unit),
                          state_label(network, literal.unit, literal.bare() ? 1 : literal.state));
  }
  return text;
}

std::string_view remark_on(const TrainedModel& model, const Options& options, std::size_t parameter) {
  const std::optional<learn::Information>& information = model.training.information;
  if (information && information->diverging[parameter]) return "perfect separation";
  if (information && information->unidentified[parameter]) return "not identified";
  if (standard_errors(model, options) == nullptr || !is_post_selection(model, options)) return "";
  return information->standard_errors[parameter] ? "post-selection" : "dropped";
}

std::string criterion_of(const learn::Training& training, const Options& options) {
  const learn::Selection selection = options.lasso ? learn::Selection::Ebic : options.training.selection;
  return fmt::format("{}{}", training.method == learn::Method::Pseudo ? "pseudo " : "",
                     std::array{"validation loss", "BIC", "EBIC", "cross-validated loss"}.at(
                         static_cast<std::size_t>(selection)));
}

}  // namespace

std::vector<std::string> row_of_weights(WeightKind kind, double observations) {
  if (kind == WeightKind::Distribution) return {"row weights", "an exact distribution"};
  return {"row weights",
          fmt::format("{}, worth {:.15g} observations; --weight-kind says otherwise",
                      kind == WeightKind::Counts ? "counts" : "survey weights", std::round(observations))};
}

std::vector<std::string> row_of_on_states(const Network& network) {
  const std::string labels = on_labels(network, network.visible_units());
  return {"on in the data", labels + (labels.empty() ? "" : "; otherwise ") + "1, yes or true"};
}

std::vector<std::string> row_of_loss(const TrainedModel& model) {
  const Fit& fit = model.training.fit();
  if (!fit.is_unjudged)
    return {"loss", shown(fit.best.loss, fit.best.loss_error) + (model.exact_loss ? "" : " (sampled)")};
  return {"loss",
          fmt::format("not known{}; `bmc score` gives it", fit.stop_reason == learn::StopReason::Interrupted
                                                               ? ", since training was stopped early"
                                                               : "")};
}

std::function<void(std::size_t)> progress_of_resamples(const Console& console, std::size_t count) {
  return [&console, count](std::size_t done) {
    console.progress(
        [&] { return fmt::format("resample {} of {} (Ctrl-C uses those so far)", done, count); });
  };
}

void print_candidates(std::ostream& out, const learn::Training& training, const Options& options) {
  const bool has_exact = training.candidates[training.chosen].exact.has_value();
  TextTable table{{"l1", "l2", "edges", training.method == learn::Method::Pseudo ? "pseudo loss" : "loss",
                   criterion_of(training, options)}};
  if (has_exact) table[0].insert(table[0].end(), {"exact loss", "exact criterion"});
  for (const learn::Candidate& candidate : training.candidates) {
    const auto cell = [&](Estimate number) -> std::string {
      if (candidate.is_unjudged) return "-";
      return number.error > 0 ? shown(number.value, number.error) : fmt::format("{:.6f}", number.value);
    };
    auto& row = table.emplace_back(std::vector{fmt::format("{:.6g}", candidate.penalty.l1),
                                               shown(candidate.penalty.l2), std::to_string(candidate.edges),
                                               cell(candidate.loss), cell(candidate.criterion)});
    if (candidate.exact) row.push_back(cell({candidate.exact->loss}));
    if (candidate.exact && candidate.exact->criterion) row.push_back(cell({*candidate.exact->criterion}));
    row.resize(table[0].size());
    row.emplace_back(&candidate == &training.candidates[training.chosen] ? "<- chosen" : "");
  }
  print_table(out << '\n', table);
}

void print_parameters(std::ostream& out, const TrainedModel& model, const Options& options) {
  const Network& network = model.network;
  const learn::Information* information = standard_errors(model, options);
  const std::optional<learn::Bootstrap>& bootstrap = model.training.bootstrap;
  const bool is_sparse = options.lasso || options.training.is_sparse();
  TextTable table{{"parameter", " value"}};
  if (information != nullptr) table[0].emplace_back("standard error");
  if (bootstrap) table[0].emplace_back("95% interval");
  if (bootstrap && is_sparse) table[0].emplace_back("kept");
  for (const std::size_t index : listed_parameters(model, options)) {
    // Of the edges that were dropped, those that resamples often keep are worth a look.
    constexpr double kOften = 0.5;
    if (is_sparse && network.values[index] == 0 && (!bootstrap || bootstrap->kept[index] < kOften)) continue;
    auto& row = table.emplace_back(
        std::vector{network.parameter_name(index), fmt::format("{: .6g}", network.values[index])});
    if (information != nullptr) {
      const std::optional<double> error = information->standard_errors[index];
      row.push_back(error ? fmt::format("{:.3g}", *error) : std::string(remark_on(model, options, index)));
    }
    if (bootstrap)
      row.push_back(fmt::format("{: .3g} to {:.3g}", bootstrap->lower[index], bootstrap->upper[index]));
    if (bootstrap && is_sparse) row.push_back(fmt::format("{:.0f}%", 100 * bootstrap->kept[index]));
  }
  print_table(out << '\n', table);
  if (information != nullptr && is_post_selection(model, options)) {
    out << fmt::format(
        "These errors are post-selection: {} the same data chose the edges, they are too small.\n",
        is_sparse ? "since" : "if");
  }
  if (bootstrap)
    out << fmt::format("The intervals are percentiles of {}.\n", counted(bootstrap->resamples, "resample"));
}

plot::Panel panel_of_path(const learn::Training& training, const Options& options) {
  plot::Curve curve{.marked = true, .chosen = training.chosen};
  for (const learn::Candidate& candidate : training.candidates) {
    curve.points.emplace_back(candidate.penalty.l1 > 0 ? candidate.penalty.l1 : candidate.penalty.l2,
                              candidate.is_unjudged ? NAN : candidate.criterion.value);
    if (training.candidates[0].criterion.error > 0) curve.errors.push_back(candidate.criterion.error);
  }
  curve.chosen_label = "chosen: " + counted(training.candidates[training.chosen].edges, "edge");
  return {criterion_of(training, options), {curve}, false, true, "penalty"};
}

void print_training(std::ostream& out, const TrainedModel& model, const Options& options) {
  const Network& network = model.network;
  const learn::Training& training = model.training;
  const Fit& fit = training.fit();
  TextTable table{row_of_loss(model)};
  if (model.pseudo_loss) table.push_back({"pseudo loss", shown(*model.pseudo_loss)});
  // Under a joint objective with inputs, the gain comes from another phase than the loss.
  const bool gain_is_of_loss = network.objective == Objective::Conditional || network.inputs().empty();
  for (const auto& [name, value, error] :
       {std::tuple{"information gain", fit.best.information_gain, gain_is_of_loss ? fit.best.loss_error : 0},
        {"divergence", fit.best.divergence, fit.best.loss_error},
        {"validation loss", fit.best.validation_loss, fit.best.validation_error}}) {
    if (value) table.push_back({name, shown(*value, error)});
  }
  // The refit of a sampled fit may have a method and an engine of its own.
  const bool is_pseudo = training.method == learn::Method::Pseudo;
  const bool refits_apart =
      options.training.refit && (is_pseudo ? !model.pseudo_loss : model.engine == EngineKind::Gibbs);
  std::string stopped =
      fmt::format("{}, after {} of {}{}", name_of(fit.stop_reason), counted(fit.iterations, "iteration"),
                  name_of(training.method), refits_apart ? " and the refit together" : "");
  if (!is_pseudo)
    stopped +=
        fmt::format("; engine{}: {}", refits_apart ? " before the refit" : "", name_of(model.engine.value()));
  table.push_back({"stopped", stopped});
  if (fit.mismatch)
    table.push_back(
        {"moments", fmt::format("typically {:.2f} sampling errors from the data's", fit.mismatch->typical)});
  if (training.restarts.size() > 1)
    table.push_back(
        {"restarts", fmt::format("number {} of {} was best", training.best + 1, training.restarts.size())});
  if (const learn::Candidate& chosen = training.candidates[training.chosen]; chosen.penalty.l1 > 0)
    table.push_back({"edges left", std::to_string(chosen.edges)});
  if (options.reading.weight_column)
    table.push_back(row_of_weights(training.weight_kind, training.observations));
  table.push_back(
      {"coding", fmt::format("{}: off is {} and on is 1", coding_of(network), network.off_value())});
  table.push_back(row_of_on_states(network));
  table.push_back({"saved to", options.output});
  print_table(out, table);
  if (training.candidates.size() > 1) print_candidates(out, training, options);
  if (standard_errors(model, options) != nullptr || training.bootstrap) print_parameters(out, model, options);
}

void write_parameter_table(CsvOutput csv, const TrainedModel& model, const Options& options) {
  const Network& network = model.network;
  const learn::Information* information = standard_errors(model, options);
  const std::optional<learn::Bootstrap>& bootstrap = model.training.bootstrap;
  std::vector<std::string> names{"parameter", "value", "standard_error", "coding", "on_states", "note"};
  if (bootstrap) names.insert(names.end(), {"lower", "upper", "kept"});
  csv.header(names);
  for (const std::size_t index : listed_parameters(model, options)) {
    csv.text(network.parameter_name(index));
    csv.number(network.values[index]);
    csv.number(information != nullptr ? information->standard_errors[index] : std::nullopt);
    csv.text(coding_of(network));
    csv.text(on_states_of(network, network.parameters[index]));
    csv.text(remark_on(model, options, index));
    if (bootstrap) {
      for (const double number : {bootstrap->lower[index], bootstrap->upper[index], bootstrap->kept[index]})
        csv.number(number);
    }
    csv.end_row();
  }
  csv.flush();
}

void write_trace(CsvOutput csv, const learn::Training& training) {
  csv.header(
      {"restart", "iteration", "loss", "objective", "information_gain", "divergence", "validation_loss"});
  for (std::size_t restart = 0; restart < training.restarts.size(); ++restart) {
    for (const TracePoint& point : training.restarts[restart].trace) {
      for (const std::size_t count : {restart + 1, point.iteration}) csv.text(std::to_string(count));
      for (const double value : {point.loss, point.objective}) csv.number(value);
      for (const auto& value : {point.information_gain, point.divergence, point.validation_loss})
        csv.number(value);
      csv.end_row();
    }
  }
  csv.flush();
}

std::string learning_curves(const TrainedModel& model, const Options& options) {
  const learn::Training& training = model.training;
  const auto panel = [&](const char* title, auto member, bool logarithmic) {
    plot::Panel drawn{title, {}, logarithmic};
    for (const Fit& fit : training.restarts) {
      plot::Curve& curve = drawn.curves.emplace_back(plot::Curve{.faint = &fit != &training.fit()});
      for (const TracePoint& point : fit.trace) {
        if (const std::optional<double> value = point.*member)
          curve.points.emplace_back(point.iteration, *value);
      }
    }
    return drawn;
  };

  return plot::plot_svg(
      fmt::format("Training {} by {}", model.network.name, name_of(training.method)), "iteration",
      {training.candidates.size() > 1 ? panel_of_path(training, options) : plot::Panel{},
       panel(training.method == learn::Method::Pseudo ? "pseudo loss" : "loss", &TracePoint::loss, false),
       panel("validation loss", &TracePoint::validation_loss, false),
       panel("information gain", &TracePoint::information_gain, true),
       panel("divergence", &TracePoint::divergence, true)});
}

}  // namespace bmc::driver
