
#include "runtime/data/csv.hpp"
#include "runtime/data/reader.hpp"
#include "runtime/data/survey.hpp"
#include "runtime/model/builder.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

const std::string kNetwork = R"(input real age; output smoker, "M. Work"; hidden h)";

// Each row as "age smoker work", or the diagnostic.
std::string read_back(const std::string& text, const Network& network, const ReadOptions& options = {}) {
  const Scratch scratch;
  write_file("d.csv", text);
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

std::string read_back(const std::string& text, const std::string& source = kNetwork,
                      const ReadOptions& options = {}) {
  return read_back(text, parse(source), options);
}

Network with_categories() {
  Network network;
  network.declare("site", {}, Role::Input, 3);
  network.declare("colour", {}, Role::Output, 3);
  network.declare("a", {}, Role::Output);
  network.declare("n", {}, Role::Output, 255);
  network.spellings = {{{"red", "green", "NA"}}};
  network.spelling_of[1] = 0;
  return NetworkBuilder(network).build();
}

// Beside a binary column, in 120 rows that go round the values.
Survey survey_of(const std::vector<std::string>& values, const ReadOptions& options = {},
                 const ColumnRoles& roles = {}) {
  std::string text = "b,a\n";
  for (std::size_t row = 0; row < 120; ++row)
    text += fmt::format("{},{}\n", row / 60, values[row % values.size()]);
  const DataTable table{"d.csv", text};
  Survey survey = survey_table(table, options, roles);
  CHECK(read_data(table, survey.network, survey.reading).data.record_count == 120);
  return survey;
}

std::vector<std::string> counting(const std::string& prefix, int count, int step = 1) {
  std::vector<std::string> values;
  values.reserve(count);
  for (int index = 0; index < count; ++index) values.push_back(prefix + std::to_string(index * step % count));
  return values;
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

TEST_CASE("a categorical cell is a label or a state's number") {
  const Network network = with_categories();
  const std::string text = GENERATE("site,colour,a,n\n2,green,1,254\n0,,0,0\n1,NA,,NA\n",
                                    "N;Colour;a;site\r\n254,0; GREEN ;yes;2\r\n0;?;no;0\r\n;NA;;1\r\n",
                                    "2 green 1 254\n0 . 0 0\n1 NA . .\n", "2.0,1,1,254\n0,,-1,0\n1,2,,\n");
  CHECK(read_back(text, network) == "2 1 1 254|0 nan -1 0|1 2 nan nan|");
  CHECK(read_back("0,red,1,9\n", network, {.missing = {"9"}}) == "0 0 1 nan|");
  CHECK(RowFormat(network).row_bytes() == 4);
  CHECK(read_data(DataTable{"d", "0,red,1,\n0,red,1,0\n0,red,1,0\n"}, network).data.weights ==
        std::vector<double>{2, 1});
}

TEST_CASE("a cell that is no category is refused with the line that mends it") {
  const auto [text, cause, advice] = GENERATE(table<std::string, std::string, std::string>({
      {"0,red,1,0\n0,blue,1,0\n",
       "d.csv:2:2: error: 'blue' in the column 'colour' is none of its unit's 3 states, which the network "
       "spells 'red', 'green', 'NA'",
       "--missing=blue"},
      {"1,red,1,0\n3,red,1,0\n",
       "d.csv:2:1: error: '3' in the column 'site' is none of its unit's 3 states, which are numbered from 0 "
       "to 2",
       R"(states site = "1", "2", "3")"},
      {"0,red,1,0\n0,red,1,1.5\n0,red,1,-9\n", "d.csv:2:4", "'1.5'"},
      {"w,red,1,0\ne,red,1,0\n", "d.csv:1:1", R"(states site = "e", "w", "...")"},
      {"0,red,1,0\n,red,1,0\n", "d.csv:2:1", "the input 'site' is missing"},
      {"1,red,1,\n2,red,1,\n", "no cell of site is 0, so the states may be numbered from 0 or from 1",
       "states site = \"1\", \"2\", \"3\"\nnote: if from 0"},
      {"0,red,0,0\n0,red,1,0\n0,red,2,0\n0,red,0,0\n0,red,1,0\n0,red,2,0\n", "d.csv:3:3",
       "`of 3`, and give it this line:\n  states a = \"0\", \"1\", \"2\""},
  }));
  CHECK_THAT(read_back(text, with_categories()), contains(cause) && contains(advice));
}

TEST_CASE("numbers with no 0 are read from 0, with a note, where that cannot spoil a fit unseen") {
  const auto notes = [](const std::string& text, Purpose purpose) {
    return read_data(DataTable{"d", text}, with_categories(), {.purpose = purpose}).notes.size();
  };
  CHECK(notes("1,red,1,2\n", Purpose::Score) == 1);
  CHECK(notes("0,red,1,2\n", Purpose::Score) == 0);
  CHECK(notes("0,red,1,2\n", Purpose::Fit) == 1);
}

TEST_CASE("a survey gives categories their order, and says why other columns have none") {
  using Words = std::vector<std::string>;
  const auto labels = [](const Survey& survey) {
    CHECK(survey.network.state_counts.back() == survey.network.spellings.at(0).labels.size());
    return survey.network.spellings.at(0).labels;
  };
  CHECK(labels(survey_of({"10", "2", "", "1", "2.0"})) == Words{"1", "2", "10"});
  CHECK(labels(survey_of({"west", "East", "east", "north"})) == Words{"East", "north", "west"});
  CHECK(labels(survey_of({"3+", "0", "1", "2"})) == Words{"0", "1", "2", "3+"});
  CHECK(labels(survey_of({"2", "1", "0", "-1", "-2"})) == Words{"-2", "-1", "0", "1", "2"});
  CHECK(labels(survey_of(counting("", 10, 3))) == counting("", 10));
  CHECK(labels(survey_of(counting("", 20, 3), {}, {.outputs = {"b", "a"}})) == counting("", 20));
  CHECK(labels(survey_of({"1", "2", "3", "9"}, {.missing = {"9"}})) == Words{"1", "2", "3"});
  CHECK(labels(survey_of({"1", "2", "3", "9"}, {.missing = {""}})) == Words{"1", "2", "3", "9"});
  CHECK(survey_of({"p", "q", "r"}, {}, {.inputs = {"a"}}).network.state_counts[0] == 3);
  CHECK(survey_of({"1", "2", "3"}, {}, {.inputs = {"a"}}).network.roles[0] == Role::RealInput);

  const auto reason = [](const Words& values) { return survey_of(values).left_out.at(0).second; };
  CHECK_THAT(reason(counting("", 20, 3)), contains("as a measurement does"));
  CHECK_THAT(reason(counting("name", 40)), contains("free text"));
  CHECK_THAT(reason({"1", "2", "3", "4", "5", "6", "7", "99"}),
             contains("'99' in row 9 may be a missing code; say --missing=99,"));
  CHECK_THAT(reason({"yes", "no", "maybe", "Y"}), contains("'yes' and 'Y'"));

  std::string text = "a,b\nHow often?,How much?\n";
  for (int row = 0; row < 100; ++row) text += fmt::format("{},{}\n", 1 + (row % 5), "pqr"[row % 3]);
  CHECK_THROWS_WITH(survey_table({"d.csv", text}, {}, {}), contains("--skip-rows 2"));
}

TEST_CASE("names in CSV stay text, and read back") {
  CHECK(csv_text("plain") == "plain");
  CHECK(csv_text("a,\"b\"") == "\"a,\"\"b\"\"\"");
  CHECK(csv_text("=cmd()") == "'=cmd()");
  CHECK(read_back("'=cmd(),b\n1,0\n", R"x(output "=cmd()", b)x") == "1 -1|");
}

}  // namespace bmc::test
