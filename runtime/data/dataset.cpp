#include "runtime/data/dataset.hpp"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "runtime/support/error.hpp"

namespace bmc {

std::string_view name_of(WeightKind kind) {
  return std::array{"counts", "survey", "distribution"}.at(static_cast<std::size_t>(kind));
}

RowFormat::RowFormat(const Network& network) {
  const std::vector<UnitId> units = network.visible_units();
  input_count_ = network.inputs().size();
  places_.resize(units.size());
  for (const UnitId unit : units) categorical_.push_back(network.is_categorical(unit));
  const auto bits_of = [&](std::size_t column) -> std::size_t {
    if (network.roles[units[column]] == Role::RealInput) return 64;
    return categorical_[column] ? 8 : 2;
  };
  // Appends the cells of one size to the row, and returns its bytes so far.
  const auto append = [&](std::size_t first, std::size_t end, std::size_t bits) {
    std::size_t next = 8 * row_bytes_;
    for (std::size_t column = first; column < end; ++column) {
      if (bits_of(column) == bits) places_[column] = std::exchange(next, next + bits);
    }
    return row_bytes_ = (next + 7) / 8;
  };
  real_bits_ = 8 * append(0, input_count_, 64);
  append(0, input_count_, 2);
  input_bytes_ = append(0, input_count_, 8);
  binary_end_ = append(input_count_, units.size(), 2);
  append(input_count_, units.size(), 8);

  const std::array<double, 4> values{network.off_value(), 1, NAN, NAN};
  for (unsigned byte = 0; byte < 256; ++byte) {
    for (unsigned shift = 0; shift < 8; shift += 2) byte_values_.push_back(values.at(byte >> shift & 3U));
  }
}

void RowFormat::put(char* row, std::size_t column, double real) const {
  real += 0.0;  // so that -0 and 0 pack alike
  std::memcpy(row + (places_[column] / 8), &real, sizeof real);
}

double RowFormat::real(const char* row, std::size_t column) const {
  double value = 0;
  std::memcpy(&value, row + (places_[column] / 8), sizeof value);
  return value;
}

void RowFormat::put_value(char* row, std::size_t column, double value) const {
  if (is_real(column)) return put(row, column, value);
  if (is_categorical(column))
    return put(row, column,
               std::isnan(value) ? Category::Missing : static_cast<Category>(Network::state_of(value)));
  put(row, column, std::isnan(value) ? Cell::Missing : static_cast<Cell>(value == 1));
}

inline double RowFormat::value(const char* row, std::size_t column) const {
  if (is_real(column)) return real(row, column);
  const auto byte = static_cast<unsigned char>(row[places_[column] / 8]);
  if (is_categorical(column)) return Category{byte} == Category::Missing ? NAN : static_cast<double>(byte);
  return byte_values_[(4UL * byte) + (places_[column] % 8 / 2)];
}

void RowFormat::unpack_inputs(const char* row, double* inputs) const {
  for (std::size_t column = 0; column < input_count_; ++column) inputs[column] = value(row, column);
}

void RowFormat::unpack_outputs(const char* row, double* outputs) const {
  if (binary_end_ < row_bytes_) {
    for (std::size_t column = 0; column < output_count(); ++column)
      outputs[column] = value(row, input_count_ + column);
    return;
  }
  const auto values = [&](std::size_t column) {
    return &byte_values_[4UL * static_cast<unsigned char>(row[input_bytes_ + (column / 4)])];
  };
  std::size_t column = 0;
  for (; column + 4 <= output_count(); column += 4)
    std::memcpy(outputs + column, values(column), 4 * sizeof(double));
  if (column < output_count()) std::copy_n(values(column), output_count() - column, outputs + column);
}

bool RowFormat::has_missing(const char* row) const {
  return std::any_of(row + input_bytes_, row + binary_end_,
                     [](unsigned char byte) { return (byte & 0xAAU) != 0; }) ||
         std::any_of(row + binary_end_, row + row_bytes_,
                     [](unsigned char byte) { return Category{byte} == Category::Missing; });
}

std::string Dataset::place_of(std::size_t row) const {
  return row < line_of_row.size() ? fmt::format("{}:{}", source, line_of_row[row]) : source;
}

std::vector<double> Dataset::cells(std::size_t index) const {
  std::vector<double> values(format.input_count() + format.output_count());
  format.unpack_inputs(row(index), values.data());
  format.unpack_outputs(row(index), values.data() + format.input_count());
  return values;
}

bool Dataset::has_known_outputs() const {
  std::vector<double> outputs(format.output_count());
  for (std::size_t index = 0; index < size(); ++index) {
    format.unpack_outputs(row(index), outputs.data());
    if (std::ranges::any_of(outputs, [](double value) { return !std::isnan(value); })) return true;
  }
  return false;
}

std::vector<double> clamps_of_row(const Network& network, const Dataset& data, std::size_t row,
                                  bool with_outputs) {
  const std::vector<UnitId> units = network.visible_units();
  std::vector<double> cells = data.cells(row);
  if (!with_outputs) cells.resize(data.format.input_count());
  std::vector<double> clamps(network.unit_count(), NAN);
  for (std::size_t column = 0; column < cells.size(); ++column) clamps[units[column]] = cells[column];
  return clamps;
}

// A set of rows, compared by their first bytes.
class DatasetBuilder::Index {
 public:
  Index(const Dataset& data, std::size_t bytes) : rows_(0, Key{&data, bytes}, Key{&data, bytes}) {}

  // The first row added that equals this one.
  std::uint32_t add(std::uint32_t row) { return *rows_.insert(row).first; }

 private:
  struct Key {
    const Dataset* data;
    std::size_t bytes;
    [[nodiscard]] std::string_view of(std::uint32_t row) const { return {data->row(row), bytes}; }
    std::size_t operator()(std::uint32_t row) const { return std::hash<std::string_view>{}(of(row)); }
    bool operator()(std::uint32_t a, std::uint32_t b) const { return of(a) == of(b); }
  };
  boost::unordered_flat_set<std::uint32_t, Key, Key> rows_;
};

DatasetBuilder::DatasetBuilder(const Network& network, const Ranks& holders)
    : data_{RowFormat(network), &holders},
      index_(std::make_unique<Index>(data_, data_.format.row_bytes())),
      keeps_lines_(!network.forbidden.empty()) {}

DatasetBuilder::~DatasetBuilder() = default;

std::size_t DatasetBuilder::next_record() {
  if (data_.record_count == kNone) throw InputError("the data pass the limit of 4x10^9 rows");
  return data_.record_count++;
}

// Weights of 1 take no memory until another follows them.
void DatasetBuilder::keep_record(std::uint32_t row, double weight) {
  if (weight != 1) {
    data_.record_weights.resize(data_.row_of_record.size(), 1);
    data_.record_weights.push_back(weight);
  }
  data_.row_of_record.push_back(row);
}

void DatasetBuilder::add_empty_record() {
  next_record();
  ++data_.empty_records;
  if (data_.holders->size() == 1) keep_record(kNone, 0);
}

char* DatasetBuilder::begin_row() {
  data_.packed.resize(data_.packed.size() + format().row_bytes());
  return data_.packed.data() + (data_.size() * format().row_bytes());
}

void DatasetBuilder::finish_row(double weight, std::size_t line) {
  const std::size_t record = next_record();
  whole_weights_ = whole_weights_ && weight == std::floor(weight);
  if (data_.holders->size() > 1) {
    if (!data_.holders->owns(std::hash<std::string_view>{}({data_.row(data_.size()), format().row_bytes()})))
      return data_.packed.resize(data_.size() * format().row_bytes());
    data_.kept_records.push_back(record);
  }
  const std::uint32_t row = index_->add(data_.size());
  if (row == data_.size()) {
    data_.weights.push_back(0);
    if (keeps_lines_) data_.line_of_row.push_back(line);
  }
  data_.packed.resize(data_.size() * format().row_bytes());
  data_.weights[row] += weight;
  keep_record(row, weight);
}

void DatasetBuilder::add_row(std::span<const double> cells, std::optional<std::size_t> line) {
  char* row = begin_row();
  for (std::size_t column = 0; column < cells.size(); ++column)
    format().put_value(row, column, cells[column]);
  finish_row(1, line.value_or(data_.record_count + 1));
}

Dataset DatasetBuilder::finish(std::optional<WeightKind> kind) && {
  index_.reset();
  data_.weight_kind = kind.value_or(whole_weights_ ? WeightKind::Counts : WeightKind::Survey);
  data_.record_weights.resize(data_.weight_kind == WeightKind::Survey ? data_.row_of_record.size() : 0, 1);
  data_.record_weights.shrink_to_fit();
  // Complete rows take a faster path through a kernel, if no other row shares their block.
  std::vector<std::uint32_t> moved_to(data_.size());
  std::vector<std::uint32_t> came_from(data_.size());
  std::iota(came_from.begin(), came_from.end(), 0);
  const std::size_t bytes = format().row_bytes();
  for (std::size_t row = 0; row < data_.size(); ++row) {
    if (format().has_missing(data_.row(row))) continue;
    const std::size_t place = data_.complete_rows++;
    if (place == row) continue;
    std::swap_ranges(&data_.packed[row * bytes], &data_.packed[row * bytes] + bytes,
                     &data_.packed[place * bytes]);
    std::swap(data_.weights[row], data_.weights[place]);
    if (keeps_lines_) std::swap(data_.line_of_row[row], data_.line_of_row[place]);
    std::swap(came_from[row], came_from[place]);
  }
  for (std::uint32_t row = 0; row < data_.size(); ++row) moved_to[came_from[row]] = row;
  for (std::uint32_t& row : data_.row_of_record) row = row == kNone ? kNone : moved_to[row];

  Index patterns(data_, format().input_bytes());
  for (std::uint32_t row = 0; row < data_.size(); ++row) {
    const std::uint32_t first = patterns.add(row);
    data_.pattern_of_row.push_back(first == row ? data_.row_of_pattern.size() : data_.pattern_of_row[first]);
    if (first == row) data_.row_of_pattern.push_back(row);
  }
  return std::move(data_);
}

}  // namespace bmc
