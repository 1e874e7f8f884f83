// What all the formats hold: H = offset - sum w s s - sum b s over named units.
#pragma once

#include <string>
#include <vector>

#include "grammar/diagnostic.hpp"
#include "runtime/model/network.hpp"

namespace bmc::formats {

struct Quadratic {
  Coding coding = Coding::Bipolar;
  double offset = 0;
  std::vector<std::string> names;
  std::vector<double> biases;
  std::vector<Edge> edges;               // with fixed weights; when read, in any order, and repeats add
  std::vector<std::string> text_labels;  // as in Origin

  // Empty unless a UAI file was read. A term with a weight of 0 stands for no term.
  std::vector<std::uint8_t> state_counts;
  std::vector<Term> terms;
  std::vector<Product> forbidden;

  void add_unit(std::string name) {
    names.push_back(std::move(name));
    biases.push_back(0);
  }

  // An edge from a unit to itself is a constant for +-1 units, and a bias for 0/1 units.
  void add_edge(UnitId a, UnitId b, double weight) {
    if (a != b) return edges.push_back({std::min(a, b), std::max(a, b), {kNone, weight}});
    (coding == Coding::Bipolar ? offset : biases[a]) += coding == Coding::Bipolar ? -weight : weight;
  }
};

// Readers throw syntax::SourceError, and writers InputError.
Quadratic read_uai(std::string_view text);
Quadratic read_coo(std::string_view text, std::optional<Coding> coding);
Quadratic read_bqm(std::string_view text);
Quadratic read_maxcut(std::string_view text);
Quadratic read_qubo(std::string_view text);

// `model` holds the network's edges, two-state biases and offset.
std::string write_uai(const Quadratic& model, const Network& network);
std::string write_coo(const Quadratic& model);
std::string write_bqm(const Quadratic& model);
std::string write_maxcut(const Quadratic& model);
std::string write_qubo(const Quadratic& model);  // of 0/1 units

// The numbers in names like x7, if all names have one; otherwise the units' positions.
std::vector<std::size_t> coo_labels(const Quadratic& model);

// Of the comment "offset=2", past its mark. Throws syntax::SourceError if that is no number.
std::optional<double> offset_in(std::string_view comment, syntax::Span span);

// Never with an exponent, which dimod's COO reader would skip in silence.
std::string plain_decimal(double number);

}  // namespace bmc::formats
