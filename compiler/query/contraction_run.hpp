// One run of compiled contractions from C++: it makes their factors, shares their tasks among threads, and
// follows states back through them.
#pragma once

#include "compiler/codegen/contract/module.hpp"
#include "runtime/solve/engine.hpp"
#include "runtime/solve/reference/query.hpp"

namespace bmc {

// What a run needs to know of its semiring's entries. Their parts lie `plane` numbers apart.
struct EntryRules {
  using Factors = std::span<const double* const>;

  // From a term of -H/T or kLogOfZero, and the value of the unit if this is the one factor that counts it.
  std::function<void(double exponent, double unit, double* entry, std::size_t plane)> write;

  // A term of a sum, which is a product of entries, as a mantissa and a power of 2.
  std::function<std::pair<double, double>(Factors factors, std::size_t plane)> weigh;
  bool takes_largest = false;  // then only the second number counts, and nothing is drawn
};

struct Contracted {
  std::vector<double> total;     // its parts
  double scale_exponent = 0;     // a plain weight is to be multiplied by 2 to this power
  std::vector<std::uint8_t> on;  // [unit * count + state]
};

struct ContractionTask {
  const plan::WideTables& tables;
  const lower::ContractionProgram& program;
  const codegen::ContractionModule& module;
  const Workspace& memory;  // of the tables' bytes, and a line more
  EntryRules rules;
  bool whole_terms = false;  // whether to round them
  std::size_t states = 0;    // to follow back
  std::uint64_t seed = 0;
};

// Nothing if plain weights leave their range. The total lacks the query's clamped terms.
std::optional<Contracted> run_contractions(const ContractionTask& task, const Query& query);

}  // namespace bmc
