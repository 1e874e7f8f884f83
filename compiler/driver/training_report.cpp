#include "compiler/driver/training_report.hpp"

#include "compiler/driver/report.hpp"
#include "compiler/plot/chart.hpp"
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

std::string_view criterion_of(const Options& options) {
  return std::array{"validation loss", "BIC", "EBIC", "cross-validated loss"}.at(
      static_cast<std::size_t>(options.training.selection));
}

void print_candidates(std::ostream& out, const learn::Training& training, const Options& options) {
  TextTable table{{"l1", "l2", "edges", "loss", std::string(criterion_of(options))}};
  for (const learn::Candidate& candidate : training.candidates) {
    const auto cell = [&](Estimate number) -> std::string {
      if (candidate.is_unjudged) return "-";
      return number.error > 0 ? shown(number.value, number.error) : fmt::format("{:.6f}", number.value);
    };
    table.push_back({shown(candidate.penalty.l1), shown(candidate.penalty.l2),
                     std::to_string(candidate.edges), cell(candidate.loss), cell(candidate.criterion),
                     &candidate == &training.candidates[training.chosen] ? "<- chosen" : ""});
  }
  print_table(out << '\n', table);
}

void print_standard_errors(std::ostream& out, const TrainedModel& model, const Options& options) {
  const Network& network = model.network;
  TextTable table{{"parameter", " value", "standard error"}};
  for (std::size_t index = 0; index < network.values.size(); ++index) {
    const std::optional<double> error = model.training.information->standard_errors[index];
    const std::string_view remark = remark_on(model, options, index);
    if (remark == "dropped") continue;
    table.push_back({network.parameter_name(index), fmt::format("{: .6g}", network.values[index]),
                     error ? fmt::format("{:.3g}", *error) : std::string(remark)});
  }
  print_table(out << '\n', table);
  if (is_post_selection(model, options)) {
    out << fmt::format(
        "These errors are post-selection: {} the same data chose the edges, they are too small.\n",
        options.training.refit ? "since" : "if");
  }
}

}  // namespace

std::vector<std::string> row_of_weights(WeightKind kind, double observations) {
  if (kind == WeightKind::Distribution) return {"row weights", "an exact distribution"};
  return {"row weights", fmt::format("{}, worth {:.0f} observations; --weight-kind says otherwise",
                                     kind == WeightKind::Counts ? "counts" : "survey weights", observations)};
}

std::vector<std::string> row_of_on_states(const Network& network) {
  const std::string labels = on_labels(network, network.visible_units());
  return {"on in the data", labels + (labels.empty() ? "" : "; otherwise ") + "1, yes or true"};
}

void print_training(std::ostream& out, const TrainedModel& model, const Options& options) {
  const Network& network = model.network;
  const learn::Training& training = model.training;
  const Fit& fit = training.fit();
  TextTable table{
      {"loss", shown(fit.best.loss, fit.best.loss_error) + (model.exact_loss ? "" : " (sampled)")}};
  if (fit.is_unjudged) table[0][1] = "not known, since training was interrupted; `bmc score` gives it";
  // Under a joint objective with inputs, the gain comes from another phase than the loss.
  const bool gain_is_of_loss = network.objective == Objective::Conditional || network.inputs().empty();
  for (const auto& [name, value, error] :
       {std::tuple{"information gain", fit.best.information_gain, gain_is_of_loss ? fit.best.loss_error : 0},
        {"divergence", fit.best.divergence, fit.best.loss_error},
        {"validation loss", fit.best.validation_loss, fit.best.validation_error}}) {
    if (value) table.push_back({name, shown(*value, error)});
  }
  // The refit of a sampled fit may have a method and an engine of its own.
  const bool refits_apart = options.training.refit && model.engine == EngineKind::Gibbs;
  table.push_back({"stopped", fmt::format("{}, after {} of {}{}; engine{}: {}", name_of(fit.stop_reason),
                                          counted(fit.iterations, "iteration"), name_of(training.method),
                                          refits_apart ? " and the refit together" : "",
                                          refits_apart ? " before the refit" : "", name_of(model.engine))});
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
  if (standard_errors(model, options) != nullptr) print_standard_errors(out, model, options);
}

void write_parameter_table(CsvOutput csv, const TrainedModel& model, const Options& options) {
  const Network& network = model.network;
  const learn::Information* information = standard_errors(model, options);
  csv.header({"parameter", "value", "standard_error", "coding", "on_states", "note"});
  for (std::size_t index = 0; index < network.values.size(); ++index) {
    csv.text(network.parameter_name(index));
    csv.number(network.values[index]);
    csv.number(information != nullptr ? information->standard_errors[index] : std::nullopt);
    csv.text(coding_of(network));
    csv.text(on_states_of(network, network.parameters[index]));
    csv.text(remark_on(model, options, index));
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

std::string learning_curves(const TrainedModel& model) {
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
      {panel("loss", &TracePoint::loss, false), panel("validation loss", &TracePoint::validation_loss, false),
       panel("information gain", &TracePoint::information_gain, true),
       panel("divergence", &TracePoint::divergence, true)});
}

}  // namespace bmc::driver
