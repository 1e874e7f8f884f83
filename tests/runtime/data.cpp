#include <cmath>

#include "runtime/data/csv.hpp"
#include "runtime/data/reader.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

const std::string kNetwork = R"(input real age; output smoker, "M. Work"; hidden h)";

// Each row as "age smoker work", or the diagnostic.
std::string read_back(const std::string& text, const std::string& source = kNetwork,
                      const ReadOptions& options = {}) {
  const Scratch scratch;
  write_file("d.csv", text);
  const Network network = parse(source);
  try {
    const Dataset data = read_data("d.csv", network, options).data;
    std::string rows;
    for (const std::uint32_t row : data.row_of_record) {
      const std::vector<double> clamps = clamps_of_row(network, data, row, true);
      for (const UnitId unit : network.visible_units()) rows += fmt::format("{} ", clamps[unit]);
      rows.back() = '|';
    }
    return rows;
  } catch (const InputError& error) {
    return error.what();
  }
}

}  // namespace

TEST_CASE("a table reads the same however it was saved") {
  const std::string text = GENERATE(
      "age,smoker,M. Work\n1.5,1,0\n-2,0,\n",
      "\xEF\xBB\xBF"
      "age,smoker,M. Work\r\n1.5,1,0\r\n-2,0,NA",
      "age,smoker,M. Work\r1.5,1,0\r-2,0,?\r", "age;smoker;M. Work\n1,5;1,0;0\n-2;0;nan\n",
      "age\tsmoker\tM. Work\n1.5\tyes\tNO\n-2\tn\t\n", "age   smoker \"M. Work\"\n  1.5 T\tF \n-2 false NA\n",
      "Survey of \"smoker\" age, 2020\n\n,,\nage,smoker,M. Work\n\n1.5,1,-1\n,,\n-2,-1,\n\n",
      "id,M. WORK , Smoker,note,\"age\",\n7, 0.0 ,\" 1 \",\"a, \"\"b\"\"\nc\",+15e-1,\n8,,0,,-2,\n",
      "1.5,1,0\n-2,0,\n", "Every smoker we asked\n1.5,1,0\n-2,0,?\n", "Title,,\n1.5,1,0\n-2,0,?\n",
      "1,5;1;0\n-2;0;\n", "1.5 1 0\n-2 0 NA\n");
  CAPTURE(text);
  CHECK(read_back(text) == "1.5 1 -1|-2 -1 nan|");
}

TEST_CASE("what is wrong or ambiguous is named, with its row and column") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"", "d.csv: error: found neither data nor a header"},
      {"age,smoker,M. Work\n", "there are no rows of data"},
      {"age,smoke,work\n1,1,1\n", "d.csv:1:1: error: the header has no column for smoker, M. Work"},
      {"V1,V2,V3\n1,1,1\n", "rename its columns, or remove it"},
      {"age,smoker,M. Work,SMOKER\n1,1,1,1\n",
       "d.csv:1:4: error: columns 2 and 4 both name the unit 'smoker'"},
      {"age,smoker,M. Work,Freq\n1,1,1,1\n", "say --weight-column Freq or --ignore Freq"},
      {"1,1\n", "this row has 2 cells and there is no header"},
      {"1,x,x\n1,1,1\n", "d.csv:1:2: error: 'x' in the column 'smoker' is neither off nor on"},
      {"1,1,1\r\n\r\n1,1\r\n", "d.csv:3:3: error: this row has 2 cells, but the first has 3"},
      {"1,1,1\n1,1,1,1\n", "d.csv:2:4: error: this row has 4 cells"},
      {"1,1,1\n,1,1\n", "d.csv:2:1: error: the input 'age' is missing"},
      {"1,1,1\ninf,1,1\n", "'inf' in the column 'age' is not a finite number"},
      {"age,smoker,M. Work\n\"1,5\",1,1\n", "decimal commas are read only in files separated by semicolons"},
      {"1,5;1;1\n1.234;1;1\n", "d.csv:2:1: error: '1.234' is ambiguous"},
      {"1,0,1\n1,1,1\n1,-1,1\n", "d.csv:3:2: error: the column 'smoker' holds both 0 (row 1) and -1 (row 3)"},
      {"age,smoker,M. Work\n1,1,pos\n1,1,neg\n", "  states \"M. Work\" = \"neg\", \"pos\"\n"},
      {"age,smoker,M. Work\n1,f,1\n1,m,1\n", "  states smoker = \"f\", \"m\"\n"},
      {"1,0,1\n1,1,1\n1,2,1\n", "the column has more than two values: 0, 1, 2"},
      {"age,smoker,M. Work,note\n1,1,1,\"open\n1,1,1,x\n",
       "d.csv:2:4: error: a quote opens here and is never closed"},
      {std::string("a\0g\0e\0", 6), "this is not UTF-8 text"},
  }));
  CAPTURE(text);
  CHECK_THAT(read_back(text), contains(message));
}

TEST_CASE("a unit's own spelling takes precedence") {
  const std::string source = R"(units binary; output sex, y; states sex = "1", "2"; states y = neg, pos)";
  CHECK(read_back("sex,y\n1,POS\n2.0,neg\n,1\n", source) == "0 1|1 0|nan 1|");
  CHECK_THAT(read_back("sex,y\n0,pos\n", source), contains("which the network spells '1' and '2'"));
  CHECK(read_back("y,n\ny,n\nn,n\n", "output y, n") == "1 -1|-1 -1|");
}

TEST_CASE("equal rows merge, and cells take two bits") {
  const Scratch scratch;
  std::string text = "a,b,c,d,n\n";
  for (int row = 0; row < 60000; ++row)
    text += fmt::format("{},{},1,{},2\n", row % 2, row % 3 == 0 ? "?" : "0", row % 2);
  write_file("d.csv", text);
  const Dataset data = read_data("d.csv", parse("input a; output b, c, d"), {.weight_column = "N"}).data;
  CHECK(data.row_of_record.size() == 60000);
  CHECK(data.weights == std::vector<double>{40000, 40000, 20000, 20000});
  CHECK(data.complete_rows == 2);
  CHECK(data.row_of_pattern.size() == 2);
  CHECK(RowFormat(parse("output s[100]")).row_bytes() == 25);
}

TEST_CASE("names in CSV stay text, and read back") {
  CHECK(csv_text("plain") == "plain");
  CHECK(csv_text("a,\"b\"") == "\"a,\"\"b\"\"\"");
  CHECK(csv_text("=cmd()") == "'=cmd()");
  CHECK(read_back("'=cmd(),b\n1,0\n", R"x(output "=cmd()", b)x") == "1 -1|");
}

}  // namespace bmc::test
