// The workspace as one generated function sees it, and the arithmetic that differs between domains.
#pragma once

#include <optional>

#include "compiler/codegen/ir/math.hpp"
#include "compiler/codegen/kernel.hpp"

namespace bmc::codegen {

enum class Domain : std::uint8_t {
  Ratio,  // exponentials of the terms, recoded to 0/1 units: fast, but only within a guarded range
  Log,    // the terms themselves, in the network's coding, with their rounding errors: always right
};

struct Mode {
  Domain domain = Domain::Ratio;
  bool per_row = false;       // whether each row has its own terms
  bool shared_seeds = false;  // whether the slots are the scalar seeds that all rows share
  auto operator<=>(const Mode&) const = default;
};

class Frame {
 public:
  Frame(Value workspace, const Layout& layout, Coding coding, Mode mode = {});

  [[nodiscard]] ir::Builder& builder() const { return workspace_.builder(); }
  [[nodiscard]] Value workspace() const { return workspace_; }
  [[nodiscard]] const Mode& mode() const { return mode_; }
  [[nodiscard]] bool in_ratios() const { return mode_.domain == Domain::Ratio; }
  [[nodiscard]] Coding coding() const { return coding_; }
  [[nodiscard]] bool bipolar() const { return coding_ == Coding::Bipolar; }
  [[nodiscard]] unsigned lanes() const { return mode_.shared_seeds ? 1 : layout_.lanes; }
  [[nodiscard]] Value constant(Value number) const { return builder().constant(ir::reals(lanes()), number); }

  [[nodiscard]] Value slot_address(Value slot) const;
  [[nodiscard]] Value term_address(Value term) const;
  [[nodiscard]] Value weighted_address(Value slot) const;

  [[nodiscard]] Value get(Value slot) const;
  void set(Value slot, Value value) const;
  [[nodiscard]] Precise get_precise(Value slot) const;
  void set_precise(Value slot, Precise value) const;

  [[nodiscard]] Value term(Value term) const;  // divided by T
  [[nodiscard]] Value shared_seed(Value slot) const;

  // A field or weight in the frame's domain.
  [[nodiscard]] Value coupling(Value slot) const;
  void set_coupling(Value slot, Value value);
  // The parallel rule.
  void gain(Value slot, Value amount);

  // Notes whether a ratio is in the range where a step can neither overflow nor lose digits.
  void guard(Value ratio);
  void multiply_z(Value factor);
  void add_to_log_z(Value term);

  // Those three collect in registers; this adds what they have collected to the reserved slots.
  void flush() const;

  // Starts log Z and the guard afresh, from nothing or from the shared seeds.
  void restart(bool from_shared_seeds) const;
  [[nodiscard]] Value guard_failed() const;
  [[nodiscard]] Value log_z() const;

 private:
  struct Product {
    ir::Variable mantissa;
    ir::Variable exponent;  // biased, once for each factor
    ir::Variable factors;
  };

  [[nodiscard]] Value address(std::size_t region, Value index, unsigned lanes) const;

  Value workspace_;
  Layout layout_;
  Coding coding_;
  Mode mode_;
  std::optional<ir::Variable> guard_;
  std::optional<ir::Variable> energy_;
  std::optional<Product> product_;
};

}  // namespace bmc::codegen
