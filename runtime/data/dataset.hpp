// A table of observations, packed, with equal rows merged.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/model/network.hpp"
#include "runtime/parallel/ranks.hpp"

namespace bmc {

enum class Cell : std::uint8_t { Off, On, Missing };

// The cell of a categorical unit: its state's number.
enum class Category : std::uint8_t { Missing = kMaxStates };

// What a row's weight is: so many observations, the importance of one, or an exact chance.
enum class WeightKind : std::uint8_t { Counts, Survey, Distribution };
std::string_view name_of(WeightKind kind);

// How a row is packed: its inputs and then its outputs. Real cells come first, then binary ones at four to a
// byte, and then categorical ones at a byte each.
// Columns count the inputs and then the outputs, as declared.
class RowFormat {
 public:
  explicit RowFormat(const Network& network);

  [[nodiscard]] std::size_t input_count() const { return input_count_; }
  [[nodiscard]] std::size_t output_count() const { return places_.size() - input_count_; }
  [[nodiscard]] std::size_t input_bytes() const { return input_bytes_; }
  [[nodiscard]] std::size_t row_bytes() const { return row_bytes_; }
  [[nodiscard]] bool is_real(std::size_t column) const { return places_[column] < real_bits_; }
  [[nodiscard]] bool is_categorical(std::size_t column) const { return categorical_[column]; }

  // The row must start out as zeros.
  void put(char* row, std::size_t column, Cell cell) const {
    char& byte = row[places_[column] / 8];
    byte = static_cast<char>(byte | static_cast<unsigned>(cell) << (places_[column] % 8));
  }
  void put(char* row, std::size_t column, Category cell) const {
    row[places_[column] / 8] = static_cast<char>(cell);
  }
  void put(char* row, std::size_t column, double real) const;
  // As Dataset::cells gives it. Any binary value but 1 and NaN is off.
  void put_value(char* row, std::size_t column, double value) const;

  [[nodiscard]] double real(const char* row, std::size_t column) const;

  // As the C ABI wants them: in the network's coding, and NaN where missing.
  void unpack_inputs(const char* row, double* inputs) const;
  void unpack_outputs(const char* row, double* outputs) const;
  [[nodiscard]] bool has_missing(const char* row) const;

 private:
  [[nodiscard]] double value(const char* row, std::size_t column) const;

  std::vector<std::size_t> places_;  // in bits
  std::vector<bool> categorical_;
  std::size_t input_count_ = 0;
  std::size_t real_bits_ = 0;
  std::size_t input_bytes_ = 0;
  std::size_t binary_end_ = 0;  // the byte after the binary outputs
  std::size_t row_bytes_ = 0;
  std::vector<double> byte_values_;  // the four cells of each byte
};

// Rows are distinct, and the complete ones come first.
struct Dataset {
  RowFormat format;
  const Ranks* holders =
      &one_process();  // each keeps its own share of the rows, and equal rows stay together
  std::vector<char> packed;
  std::vector<double> weights;
  std::size_t complete_rows = 0;
  std::vector<std::uint32_t> row_of_record;  // for each record that is kept; kNone for an empty one
  std::size_t record_count = 0;              // kept or not
  std::size_t empty_records = 0;             // of those
  std::vector<std::uint32_t> kept_records;   // their numbers, where some are not kept

  // The distinct patterns of inputs.
  std::vector<std::uint32_t> pattern_of_row;
  std::vector<std::uint32_t> row_of_pattern;  // one that has it

  WeightKind weight_kind = WeightKind::Counts;
  std::vector<double> record_weights;  // for each record that is kept, if they are survey weights

  // For errors about a row, which only a network with forbidden products can meet: where it first occurs.
  std::string source = "the data";
  std::vector<std::size_t> line_of_row;
  [[nodiscard]] std::string place_of(std::size_t row) const;

  [[nodiscard]] std::size_t filled_records() const { return record_count - empty_records; }
  [[nodiscard]] std::size_t size() const { return weights.size(); }
  [[nodiscard]] std::vector<double> cells(std::size_t index) const;  // the inputs and then the outputs
  [[nodiscard]] bool has_known_outputs() const;
  [[nodiscard]] const char* row(std::size_t index) const {
    return packed.data() + (index * format.row_bytes());
  }
};

// A value for each unit of the network: the row's, or NaN.
std::vector<double> clamps_of_row(const Network& network, const Dataset& data, std::size_t row,
                                  bool with_outputs);

class DatasetBuilder {
 public:
  explicit DatasetBuilder(const Network& network, const Ranks& holders = one_process());
  DatasetBuilder(const DatasetBuilder&) = delete;
  DatasetBuilder& operator=(const DatasetBuilder&) = delete;
  ~DatasetBuilder();

  [[nodiscard]] const RowFormat& format() const { return data_.format; }

  // A row of zeros to fill in, and then to finish.
  char* begin_row();
  void finish_row(double weight, std::size_t line);

  // From cells as Dataset::cells gives them, with weight 1. By default, its line is its count among the
  // records.
  void add_row(std::span<const double> cells, std::optional<std::size_t> line = {});

  // A record that has no row, and only keeps the later ones in their places.
  void add_empty_record();

  // By default, whole weights are counts and others are survey weights.
  Dataset finish(std::optional<WeightKind> kind = {}) &&;

 private:
  class Index;

  std::size_t next_record();
  void keep_record(std::uint32_t row, double weight);

  Dataset data_;
  std::unique_ptr<Index> index_;
  bool keeps_lines_;
  bool whole_weights_ = true;
};

}  // namespace bmc
