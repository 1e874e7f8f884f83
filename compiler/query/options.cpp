#include "compiler/query/options.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "runtime/data/csv.hpp"
#include "runtime/model/spelling.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc {
namespace {

using Kind = Option::Kind;
using Text = const std::string&;

[[noreturn]] void refuse(std::string_view name, std::string_view needed, std::string_view text) {
  std::string subject = option(name);
  if (subject.ends_with('=')) subject.pop_back();  // since no value follows it
  throw UsageError(fmt::format("{} needs {}, not '{}'", subject, needed, text));
}

double number_for(std::string_view name, std::string_view text, bool zero_allowed) {
  const std::optional<double> number = read_number(trimmed(text));
  if (!number || *number < 0 || (*number == 0 && !zero_allowed))
    refuse(name, zero_allowed ? "a number of 0 or more" : "a number above 0", text);
  return *number;
}

double any_number_for(std::string_view name, std::string_view text) {
  const std::optional<double> number = read_number(trimmed(text));
  if (!number) refuse(name, "a number", text);
  return *number;
}

std::vector<double> numbers_for(std::string_view name, Text text) {
  std::vector<double> numbers;
  for (Text part : split_list(option(name), text)) numbers.push_back(number_for(name, part, true));
  return numbers;
}

// Also takes 1e6.
std::uint64_t count_for(std::string_view name, Text text, std::uint64_t least, std::uint64_t most) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  const double number = read_number(text).value_or(-1);
  const bool plain = error == std::errc{} && end == text.data() + text.size();
  const bool whole = number >= 0 && number < 1e15 && number == std::floor(number);
  if (!plain && whole) count = static_cast<std::uint64_t>(number);
  if (!(plain || whole) || count < least || count > most)
    refuse(name, fmt::format("a whole number from {} to {}", least, most), text);
  return count;
}

// "1.5:3.5:50" for 50 evenly spaced ones with both ends, or a list.
std::vector<double> temperatures_for(std::string_view name, Text text) {
  std::vector<double> temperatures;
  const std::size_t first = text.find(':');
  const std::size_t last = text.rfind(':');
  if (first == std::string::npos) {
    for (Text part : split_list(option(name), text)) temperatures.push_back(number_for(name, part, false));
    return temperatures;
  }
  if (first == last) refuse(name, "FROM:TO:N, such as 1.5:3.5:50, or a list", text);
  const double from = number_for(name, text.substr(0, first), false);
  const double to = number_for(name, text.substr(first + 1, last - first - 1), false);
  const std::uint64_t count = count_for(name, text.substr(last + 1), from == to ? 1 : 2, 100'000);
  for (std::uint64_t index = 0; index < count; ++index)
    temperatures.push_back(
        index == 0 ? from : std::lerp(from, to, static_cast<double>(index) / static_cast<double>(count - 1)));
  return temperatures;
}

// "3G", "512MiB", "1000000". As with ulimit and Slurm, a K is 1024.
double bytes_for(std::string_view name, std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const double number = read_number(text.substr(0, digits)).value_or(0);
  const auto has_unit = [&](Text unit) { return equal_ignoring_case(trimmed(text.substr(digits)), unit); };
  int power = 0;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    if (number > 0 && (has_unit(prefix) || has_unit(prefix + "b") || has_unit(prefix + "ib")))
      return std::ldexp(number, power);
    power += 10;
  }
  refuse(name, "a size such as 512M or 3G", text);
}

double seconds_for(std::string_view name, std::string_view text) {
  const std::size_t unit = text.empty() ? std::string_view::npos : std::string_view("smh").find(text.back());
  if (unit == std::string_view::npos) return number_for(name, text, false);
  return number_for(name, text.substr(0, text.size() - 1), false) * std::pow(60, unit);
}

Option single(std::string_view name, std::string value, auto& target, auto read) {
  return {name, Kind::Single, std::move(value), [=, &target](Text text) { target = read(name, text); }};
}

Option number(std::string_view name, auto& target, bool zero_allowed = false) {
  return {name, Kind::Single, "X",
          [=, &target](Text text) { target = number_for(name, text, zero_allowed); }};
}

Option count(std::string_view name, auto& target, std::uint64_t least = 1,
             std::uint64_t most = 1'000'000'000'000) {
  return {name, Kind::Single, "N", [=, &target](Text text) { target = count_for(name, text, least, most); }};
}

// The words are in the order of the enumerators, from `first`.
template <typename Choice>
Option choice(std::string_view name, auto& target, const std::vector<std::string>& words, int first = 0) {
  return choice_option(name, words, [=, &target](int index) { target = static_cast<Choice>(first + index); });
}

Option action(std::string_view name, const std::function<void()>& turn_on) {
  return {name, Kind::Switch, "", [=](Text text) {
            if (text != "0" && text != "1") refuse(name, "true or false", text);
            if (text == "1") turn_on();
          }};
}

Option flag(std::string_view name, bool& target) {
  return action(name, [&target] { target = true; });
}

Option repeated(std::string_view name, Kind kind, std::string value, std::vector<std::string>& target) {
  return {name, kind, std::move(value), [&target](Text text) { target.push_back(text); }};
}

// Values with commas between them, and CSV's quotes around one that holds a comma.
Option list(std::string_view name, std::string value, const std::function<void(Text)>& add) {
  return {name, Kind::Repeated, std::move(value),
          [=](Text text) { std::ranges::for_each(split_list(option(name), text), add); }};
}

void limit_width(Request& request, std::uint64_t width) {
  if (request.searching.max_width)
    throw UsageError(fmt::format("{} excludes {}", option("max_width"), option("decimatable")));
  request.searching.max_width = width;
}

void set_noise(learn::TrainOptions& training, Text text) {
  const std::vector<double> chances = numbers_for("noise", text);
  if (chances.size() > 2 || std::ranges::max(chances) > 1)
    refuse("noise", "one or two chances from 0 to 1", text);
  training.noise_off = chances.front();
  training.noise_on = chances.back();
}

}  // namespace

Option choice_option(std::string_view name, const std::vector<std::string>& words,
                     const std::function<void(int)>& choose) {
  return {name, Kind::Single, fmt::format("{{{}}}", fmt::join(words, ",")), [=](Text text) {
            const auto found = std::ranges::find(words, text);
            if (found == words.end()) refuse(name, fmt::format("one of {}", fmt::join(words, ", ")), text);
            choose(static_cast<int>(found - words.begin()));
          }};
}

RequestOptions::RequestOptions(Request& request) {
  EngineOptions& engine = request.engine;
  ReadOptions& reading = request.reading;
  learn::TrainOptions& training = request.training;
  search::SearchOptions& searching = request.searching;
  ColumnRoles& roles = request.roles;
  options_ = {
      choice<formats::Format>("format", request.format, formats::kFormatNames),
      choice<Coding>("units", request.units, {"bipolar", "binary"}),
      repeated("defines", Kind::Repeated, "NAME=VALUE", request.defines),
      number("temperature", request.temperature),

      choice<EngineChoice>("engine", engine.choice,
                           {"auto", "exact", "decimation", "table", "planar", "gibbs"}),
      single("max_memory", "SIZE", engine.max_memory, bytes_for),
      count("threads", request.threads, 1, 4096),
      {"seed", Kind::Single, "N",
       [&](Text text) { searching.seed = engine.seed = count_for("seed", text, 0, UINT64_MAX); }},
      count("samples", engine.samples, 1, 1'000'000'000),
      choice<gibbs::Schedule>("schedule", engine.schedule, {"adaptive", "paper"}),

      {"weight_column", Kind::Single, "NAME", [&](Text name) { reading.weight_column = name; }},
      choice<WeightKind>("weight_kind", reading.weight_kind, {"counts", "survey", "distribution"}),
      repeated("ignore", Kind::Names, "NAME,...", reading.ignored_columns),
      list("missing", "CODE,...", [&](Text code) { reading.missing.push_back(code); }),
      choice<EmptyCell>("empty", reading.empty, {"missing", "off"}),
      list("skip_rows", "N,...",
           [&](Text row) { reading.skipped_rows.insert(count_for("skip_rows", row, 1, kNone)); }),

      repeated("clamp", Kind::Repeated, "a=1,b=-1", request.clamps),
      repeated("pairs", Kind::Repeated, "a--b,...", request.pairs),
      flag("moments", request.moments),
      flag("impute", request.impute),
      flag("map", request.map),
      count("n", request.count, 0),
      count("best", request.best),
      single("target", "E", engine.goal.energy, any_number_for),
      single("temperatures", "FROM:TO:N", request.temperatures, temperatures_for),

      repeated("inputs", Kind::Names, "NAME,...", roles.inputs),
      repeated("outputs", Kind::Names, "NAME,...", roles.outputs),
      list("on", "LABEL,...", [&](Text label) { roles.on_labels.push_back(label); }),
      action("header", [&] { roles.has_header = true; }),
      action("no_header", [&] { roles.has_header = false; }),
      {"max_width", Kind::Single, "N",
       [&](Text text) { limit_width(request, count_for("max_width", text, 0, search::kWidest)); }},
      action("decimatable", [&] { limit_width(request, search::kDecimatableWidth); }),
      count("max_cost", searching.max_cost, 1, search::kMostCost),
      count("max_hidden", searching.max_hidden, 0),
      count("max_hidden_states", searching.max_hidden_states, 2, kMaxStates),
      {"time_limit", Kind::Single, "TIME",
       [&](Text text) { searching.seconds = engine.goal.seconds = seconds_for("time_limit", text); }},
      flag("lasso", request.lasso),
      number("effort", searching.effort),

      count("checkpoint_every", training.checkpoint_every),
      choice<learn::Method>("method", training.method,
                            {"lbfgs", "cg", "gd", "sign", "adam", "pseudo", "persistent"}, 1),
      count("iterations", training.iterations, 0),
      count("batch_size", training.batch_size),
      count("restarts", training.restarts, 1, 100'000),
      number("init_scale", training.init_scale, true),
      number("step", training.step),
      {"noise", Kind::Single, "P[,Q]", [&](Text text) { set_noise(training, text); }},
      single("l1", "X,...", training.l1, numbers_for),
      single("l2", "X,...", training.l2, numbers_for),
      choice<learn::Selection>("select", training.selection, {"bic", "ebic", "cv"}, 1),
      count("folds", training.folds, 2, 1000),
      number("ebic_gamma", training.ebic_gamma, true),
      count("bootstrap", training.bootstrap, 2, 100'000),
      flag("refit", training.refit),
      flag("standard_errors", training.standard_errors),
      number("stop_gain", training.stop_gain, true),
      count("check_every", training.check_every),
      number("stop_frozen", training.stop_frozen),
      count("freeze_after", training.freeze_after),
      count("stop_annealing", training.stop_annealing, 1, 1'000'000),
  };
}

const Option& RequestOptions::operator[](std::string_view name) const {
  const auto found = std::ranges::find(options_, name, &Option::name);
  if (found == options_.end()) throw std::logic_error(fmt::format("there is no option '{}'", name));
  return *found;
}

}  // namespace bmc
