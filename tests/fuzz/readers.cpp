// Any bytes must give a diagnostic, or a result that keeps its promises. Each target links one entry point.
#include <cmath>
#include <cstdint>

#include "compiler/front/formats/formats.hpp"
#include "runtime/data/reader.hpp"
#include "runtime/data/survey.hpp"
#include "runtime/model/source_text.hpp"
#include "runtime/support/error.hpp"

namespace bmc {
namespace {

using formats::Format;

int unless_refused(const std::uint8_t* bytes, std::size_t size, void (*read)(std::string_view)) {
  try {
    read({reinterpret_cast<const char*>(bytes), size});
    return 0;
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find("error: ") == std::string_view::npos) throw;
    return 0;
  }
}

void require_saved_whole(const Network& network) {
  const std::string saved = network_source(network);
  try {
    if (network_source(sema::elaborate({"saved", saved}).network) == saved) return;
  } catch (const InputError& error) {
    throw std::logic_error(error.what());
  }
  throw std::logic_error("a saved network reads back as another:\n" + saved);
}

template <Format kFormat>
void read_model(std::string_view text) {
  const Network network = formats::read_model({"fuzz", text}, kFormat).network;
  if (network.unit_count() + network.edges.size() + network.terms.size() + network.forbidden.size() > 1000)
    return;
  require_saved_whole(network);
  const std::string written = formats::write_model(network, kFormat).text;
  try {
    formats::read_model({"written", written}, kFormat);
  } catch (const InputError& error) {
    throw std::logic_error(error.what());
  }
}

void read_evidence(std::string_view text) {
  static const Network network = sema::elaborate({"net", "input real r; output x[4], c of 3"}).network;
  std::vector<double> clamps(network.unit_count(), NAN);
  formats::read_evidence({"fuzz", text}, network, clamps);
}

void read_table(std::string_view text) {
  static const Network network =
      sema::elaborate({"net", R"(input a; input real x; output b, c; states c = "neg", "pos")"}).network;
  const DataTable table{"fuzz", std::string(text)};
  if (text.size() % 2 == 0) return void(read_data(table, network));
  const Survey survey = survey_table(table, {}, {});
  require_saved_whole(survey.network);
  read_data(table, survey.network, survey.reading);
}

}  // namespace
}  // namespace bmc

#define BMC_FUZZ(name, read)                                                \
  extern "C" int fuzz_##name(const std::uint8_t* bytes, std::size_t size) { \
    return bmc::unless_refused(bytes, size, bmc::read);                     \
  }

BMC_FUZZ(bm, read_model<bmc::Format::Bm>)
BMC_FUZZ(uai, read_model<bmc::Format::Uai>)
BMC_FUZZ(coo, read_model<bmc::Format::Coo>)
BMC_FUZZ(bqm, read_model<bmc::Format::Bqm>)
BMC_FUZZ(maxcut, read_model<bmc::Format::MaxCut>)
BMC_FUZZ(qubo, read_model<bmc::Format::Qubo>)
BMC_FUZZ(evidence, read_evidence)
BMC_FUZZ(table, read_table)
