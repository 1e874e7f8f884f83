// The C ABI by sampling, for the phases that an exact kernel does not cover.
#pragma once

#include <array>
#include <cmath>
#include <functional>

#include "runtime/engine.hpp"
#include "runtime/gibbs/runs.hpp"

namespace bmc::gibbs {

struct Method {
  bool decimate = true;  // sample only the core
  Schedule schedule = Schedule::Adaptive;
};

// A compiled log_z for some phases.
struct ExactPart {
  std::function<int(const bmc_call&)> log_z;
  std::array<bool, 4> covers{};  // by Clamping
  std::size_t workspace_size = 0;
};

class SamplingEngine final : public Engine {
 public:
  SamplingEngine(const Network& network, Method method, ExactPart exact = {});

  [[nodiscard]] std::size_t workspace_size() const override {
    return std::max<std::size_t>(exact_.workspace_size, 1);
  }
  [[nodiscard]] bool is_exact(Clamping clamping) const override {
    return exact_.covers.at(static_cast<std::size_t>(clamping));
  }
  [[nodiscard]] double row_cost(Clamping clamping) const override {
    return is_exact(clamping) ? 1 : HUGE_VAL;
  }
  [[nodiscard]] int try_evaluate(Quantity quantity, const bmc_call& given) const override {
    return try_within(job, quantity, given, {});
  }

 private:
  [[nodiscard]] int try_within(const Job& within, Quantity quantity, const bmc_call& given,
                               const Examples& examples) const override;
  [[nodiscard]] int check(Quantity quantity, const bmc_call& call) const;
  [[nodiscard]] Clamping clamping_of(const bmc_call& call) const;
  [[nodiscard]] int log_z(const bmc_call& call, const Job& within, const Examples& examples = {}) const;
  [[nodiscard]] int loss(bmc_call call, const Job& within) const;

  const Network& network_;
  Method method_;
  ExactPart exact_;
  std::vector<UnitId> inputs_;
  std::vector<UnitId> outputs_;
};

}  // namespace bmc::gibbs
