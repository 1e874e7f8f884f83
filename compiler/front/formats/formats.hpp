// Other programs' model files. Signs and offsets are converted so that Z and the energies are the source's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/front/sema/elaborate.hpp"

namespace bmc::formats {

enum class Format : std::uint8_t { Bm, Uai, Coo, Bqm, MaxCut, Qubo };

// In the order of Format.
inline const std::vector<std::string> kFormatNames{"bm", "uai", "coo", "bqm", "maxcut", "qubo"};

std::optional<Format> format_of_extension(const std::string& file);

// `coding` is for a COO file with no vartype line. Throws InputError.
sema::Model read_model(const syntax::Source& source, Format format, std::optional<Coding> coding = {},
                       const sema::Overrides& overrides = {});

// Of labels that are strings in a dimod model, those that would be taken for numbers or tuples: Origin's
// text_labels.
std::vector<std::string> ambiguous_labels(std::vector<std::string> strings);

struct Export {
  std::string text;
  std::vector<std::string> notes;  // what the format could not keep as it was
};

// Throws InputError where the format cannot hold the model.
Export write_model(const Network& network, Format format);

// Clamps the units that a UAI evidence file names, by their position. Returns any notes.
std::vector<std::string> read_evidence(const syntax::Source& source, const Network& network,
                                       std::vector<double>& clamps);

// UAI result files.
std::string partition_result(double log_z);
std::string marginal_result(const Network& network, const std::vector<double>& marginals);  // by state_starts

}  // namespace bmc::formats
