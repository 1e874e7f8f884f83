// The networks in tests/cases, whose answers were computed independently of bmc, and those in tests/released.
#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/networks.hpp"

namespace bmc::test {

TEST_CASE("every case gives its expected answers") {
  const Document expected(read_file(source_path("tests/cases/expected.json")));
  std::map<std::string, Document> results;
  for (const auto& [pointer, text] : expected.leaves()) {
    // A pointer is /case/command/key...
    const std::size_t command_at = pointer.find('/', 1);
    const std::size_t key_at = pointer.find('/', command_at + 1);
    const std::string command = pointer.substr(command_at + 1, key_at - command_at - 1);
    const std::string job = pointer.substr(0, key_at);
    const std::string key = pointer.substr(key_at);
    if (command == "score") continue;  // needs public data
    if (!results.contains(job))
      results.emplace(
          job, bmc_json({command, source_path("tests/cases" + pointer.substr(0, command_at) + ".bm")}));
    CAPTURE(pointer);
    if (command == "check") {
      CHECK(results.at(job).text(key) == text);
    } else {
      CHECK_THAT(results.at(job).number(key), WithinAbs(expected.number(pointer), 1e-9));
    }
  }
  CHECK(results.size() == 29);
}

TEST_CASE("models saved by a released bmc keep their meaning") {
  const Document expected(read_file(source_path("tests/released/expected.json")));
  std::size_t compared = 0;
  for (const std::string file :
       {"clinic.bm", "diagnosis.bm", "every_feature.bm", "handwritten.bm", "imported.bm"}) {
    const std::string root = "/" + file;
    std::vector<std::string> arguments{"infer", source_path("tests/released" + root)};
    if (const std::string& clamp = expected.text(root + "/clamp"); !clamp.empty())
      arguments.push_back("--clamp=" + clamp);
    const Document result = bmc_json(arguments);
    for (const auto& [pointer, text] : result.leaves()) {
      if (pointer != "/log_z" && !pointer.starts_with("/means/") && !pointer.starts_with("/gradient/"))
        continue;
      CAPTURE(file, pointer);
      CHECK_THAT(result.number(pointer), WithinAbs(expected.number(root + pointer), 1e-12));
      ++compared;
    }
    ++compared;  // the clamp
  }
  CHECK(compared == expected.leaves().size());
}

TEST_CASE("the Chow-Liu tree of nltcs has its published loss", "[.public]") {
  const Document result =
      bmc_json({"score", source_path("tests/cases/nltcs_tree.bm"), public_data("density/nltcs.test.data")});
  CHECK_THAT(result.number("/loss"), WithinAbs(6.759044665014844, 1e-10));
}

}  // namespace bmc::test
