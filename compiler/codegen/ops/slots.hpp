// The workspace as one generated function sees it.
#pragma once

#include "compiler/codegen/ir/ratio.hpp"
#include "compiler/codegen/kernel.hpp"

namespace bmc::codegen {

// How the exponentials of the terms are held.
enum class Domain : std::uint8_t {
  Plain,     // fast, but right only within a guarded range
  Extended,  // with exponents of their own: always right
};

struct Mode {
  Domain domain = Domain::Plain;
  bool per_row = false;       // whether each row has its own terms
  bool shared_seeds = false;  // whether the slots are the scalar seeds that all rows share
  auto operator<=>(const Mode&) const = default;
};

// Plain ratios stay in [2^-260, 2^252). A step multiplies up to four of them, which then stays finite, and
// its reciprocal normal.
inline constexpr double kLargestPlainLog = 174;

class Slots {
 public:
  Slots(Value workspace, const Layout& layout, Coding coding, Mode mode = {});

  [[nodiscard]] ir::Builder& builder() const { return workspace_.builder(); }
  [[nodiscard]] Value workspace() const { return workspace_; }
  [[nodiscard]] const Mode& mode() const { return mode_; }
  [[nodiscard]] bool extended() const { return mode_.domain == Domain::Extended; }
  [[nodiscard]] Coding coding() const { return coding_; }
  [[nodiscard]] bool bipolar() const { return coding_ == Coding::Bipolar; }
  [[nodiscard]] unsigned lanes() const { return lanes_; }
  [[nodiscard]] Value constant(Value number) const { return builder().constant(ir::reals(lanes()), number); }

  // Whether these rows start from seeds that they all share, rather than make their own.
  [[nodiscard]] bool shares_seeds() const { return !mode_.per_row && lanes() > 1; }
  [[nodiscard]] Slots shared_seeds() const {
    return {workspace_, layout_, coding_, {.domain = mode_.domain, .shared_seeds = true}};
  }

  // Some consecutive lanes of the slots, but not of the terms or seeds.
  [[nodiscard]] Slots part(unsigned first_lane, unsigned lanes) const;

  // The slots as if they started so many bytes later, which saves a loop from working out each address.
  [[nodiscard]] Slots moved(Value bytes) const { return {workspace_ + bytes, layout_, coding_, mode_}; }
  [[nodiscard]] Value bytes(Value count) const { return count * (stride_ * sizeof(double)); }

  [[nodiscard]] Value address(Value slot) const;
  [[nodiscard]] Value exponent_address(Value slot) const;
  [[nodiscard]] Value term_address(Value term) const;

  [[nodiscard]] Value get(Value slot) const;
  void set(Value slot, Value value) const;
  void clear(Value first, Value count) const;
  [[nodiscard]] Value term(Value term) const;  // divided by T

  [[nodiscard]] Ratio ratio(Value slot) const;
  void copy_ratio(Value slot, const Ratio& value) const;  // one that is guarded or normalised already
  void set_ratio(Value slot, const Ratio& value);
  // The parallel rule.
  void gain(Value slot, const Ratio& factor) { set_ratio(slot, ratio(slot) * factor); }

  // Notes whether a plain ratio is in the range where a step can neither overflow nor lose digits.
  void guard(const Ratio& ratio);
  void multiply_z(const Ratio& factor);
  void add_to_log_z(Value term);

  // Those three collect in registers; this adds what they have collected to the reserved slots.
  void flush() const;

  void set_constants() const;
  // Starts log Z and the guard afresh.
  void restart() const;
  [[nodiscard]] Value guard_failed() const;
  [[nodiscard]] Value log_z() const;

 private:
  struct Product {
    ir::Variable mantissa;
    ir::Variable exponent;  // biased, once for each factor
    ir::Variable factors;
  };

  [[nodiscard]] Value in_region(std::size_t region, Value index, unsigned lanes) const;

  Value workspace_;
  Layout layout_;
  Coding coding_;
  Mode mode_;
  unsigned stride_;  // the lanes of a whole slot
  unsigned lanes_;
  std::optional<ir::Variable> guard_;
  std::optional<ir::Variable> energy_;
  std::optional<Product> product_;
};

}  // namespace bmc::codegen
