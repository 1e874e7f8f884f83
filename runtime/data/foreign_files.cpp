#include "runtime/data/foreign_files.hpp"

#include <algorithm>
#include <array>

#include "runtime/model/spelling.hpp"
#include "runtime/support/error.hpp"

namespace bmc {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes;
  std::string_view kind;
  std::string_view step;
};

constexpr std::string_view kToUtf8 = "save it as UTF-8";
constexpr std::string_view kToCsv = "export it as CSV in UTF-8";

constexpr auto kSignatures = std::to_array<Signature>({
    {"\xFF\xFE\0\0"sv, "UTF-32", kToUtf8},
    {"\0\0\xFE\xFF"sv, "UTF-32", kToUtf8},
    {"\xFF\xFE", "UTF-16", kToUtf8},
    {"\xFE\xFF", "UTF-16", kToUtf8},
    {"\x1F\x8B", "compressed by gzip", "unpack it with gunzip, or pipe it from zcat and name the file as -"},
    {"BZh91AY", "compressed by bzip2", "unpack it with bunzip2"},
    {"\xFD\x37zXZ", "compressed by xz", "unpack it with unxz"},
    {"\x28\xB5\x2F\xFD", "compressed by zstd", "unpack it with unzstd"},
    {"PK\x03\x04", "a zip archive, such as an Excel .xlsx workbook",
     "unzip it, or export the sheet as CSV in UTF-8"},
    {"\xD0\xCF\x11\xE0", "an Excel .xls workbook", kToCsv},
    {"$FL2", "an SPSS file", kToCsv},
    {"$FL3", "an SPSS file", kToCsv},
    {"<stata_dta>", "a Stata file", kToCsv},
    {"\0\0\0\0\0\0\0\0\0\0\0\0\xC2\xEA\x81\x60"sv, "a SAS file", kToCsv},
    {"PAR1\x15", "a Parquet file", kToCsv},
    {"ARROW1\0"sv, "an Arrow or Feather file", kToCsv},
    {"\x89HDF", "an HDF5 file", kToCsv},
    {"SQLite format 3", "an SQLite database", kToCsv},
    {"\x93NUMPY", "a NumPy .npy file", "write it with numpy.savetxt"},
});

// The first line that is neither blank nor one of ARFF's comments, and all that follows it.
std::string_view past_arff_comments(std::string_view text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    if (!text.starts_with('%')) return text;
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
  }
}

bool starts_like_json(std::string_view text) {
  const std::size_t key = text.find_first_not_of("[{ \t\r\n");
  return key != std::string_view::npos && text[key] == '"' &&
         text.substr(0, key).find('{') != std::string_view::npos;
}

}  // namespace

void refuse_binary_file(const std::string& file, std::string_view top) {
  for (const auto& [bytes, kind, step] : kSignatures) {
    if (top.starts_with(bytes))
      throw InputError(file, fmt::format("this is not UTF-8 text, but {}; {}", kind, step));
  }
}

void require_delimited_text(const std::string& file, std::string_view top) {
  refuse_binary_file(file, top);
  if (top.find('\0') != std::string_view::npos)
    throw InputError(
        file, "this is not UTF-8 text, since it holds a NUL byte, as UTF-16 does; save it as CSV in UTF-8");
  if (equal_ignoring_case(past_arff_comments(top).substr(0, 9), "@relation")) {
    throw InputError(file,
                     "this is an ARFF file; export it as CSV, with the attributes' names as the header "
                     "and the rows after @data below it");
  }
  if (starts_like_json(top)) throw InputError(file, fmt::format("this is JSON; {}", kToCsv));
}

}  // namespace bmc
