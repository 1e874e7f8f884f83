// However an output is named and however the command ends, nothing is lost and no draft is left.
#include "runtime/support/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

// In a scratch directory with a network and its data.
struct Job : Scratch {
  Job() {
    write_file("abc.bm", "output a, b, c; a -- b = 1; b -- c = 1");
    write_file("abc.csv", "a,b,c\n1,0,1\n0,0,1\n1,1,0\n0,1,1\n1,1,1\n0,0,0\n1,0,0\n");
  }
};

// The script knows the command as $B, and a training as $TRAIN.
Outcome script(const std::string& text) {
  return shell(fmt::format("B='{}/bmc'; TRAIN='train abc.bm abc.csv'\n{}\n", BMC_BINARY_DIR, text));
}

bool is_trained(const std::string& file) {
  return read_file(file).starts_with("# Trained") && parse(read_file(file)).edges.size() == 2;
}

}  // namespace

TEST_CASE("two names of one file are one output") {
  const Job job;
  fs::create_directory("sub");
  fs::create_directory_symlink(".", "here");
  fs::create_symlink("m", "link");
  Names aliases{"m", "./m", "sub/../m", "here/m", "link", fs::absolute("m")};
  if (GENERATE(false, true)) {
    write_file("m", "earlier");
    fs::create_hard_link("m", "twin");
    aliases.emplace_back("twin");
  }
  const Names before = job.files();
  for (const std::string& alias : aliases) {
    for (const Names& arguments :
         {Names{"train", "abc.bm", "abc.csv", "-o", "m", "--table", alias},
          Names{"train", "abc.bm", "abc.csv", "-o", "n", "--trace", "m", "--plot", alias},
          Names{"search", "abc.csv", "-o", "m", "--plot", alias},
          Names{"infer", "abc.bm", "--pr", "m", "--mar", alias}}) {
      CAPTURE(arguments);
      const Outcome outcome = bmc(arguments);
      CHECK(outcome.status == 2);
      CHECK_THAT(outcome.err, contains("two results cannot both be written"));
    }
  }
  CHECK(job.files() == before);
  CHECK_THAT(script("$B $TRAIN -o m --table /dev/stdout >> m").out, contains("two results cannot both"));
  CHECK_THAT(script("$B predict abc.bm - -o abc.csv < abc.csv").out, contains("is read by this command"));
  CHECK_THAT(script("$B score abc.bm abc.csv --per-row m >> m").out, contains("standard output goes to 'm'"));
}

TEST_CASE("descriptors are written through") {
  const Job job;
  const std::string states = bmc({"sample", "abc.bm", "-n", "2"}).out;
  fs::create_symlink("/dev/stdout", "link");
  const std::string name = GENERATE("/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "/dev/fd/7", "link", "-");
  write_file("log", "earlier\n");
  CHECK(script(fmt::format("($B sample abc.bm -n 2 -o {0} && $B sample abc.bm -n 2 -o {0}) >> log 7>> log",
                           name))
            .status == 0);
  CHECK(read_file("log") == "earlier\n" + states + states);
}

TEST_CASE("a dash is standard input or output") {
  const Job job;
  REQUIRE(
      script("cat abc.csv | $B train abc.bm - -o - 2> report | tee m.bm | $B infer - --pr - > pr").status ==
      0);
  CHECK(is_trained("m.bm"));
  CHECK_THAT(read_file("report"), contains("loss"));
  CHECK(read_file("pr").starts_with("PR\n"));
  CHECK(script("$B search - -o - < abc.csv 2> report | $B score - abc.csv").status == 0);
  CHECK_THAT(bmc({"score", "-", "-"}).err, contains("only one file can be read from standard input"));
  CHECK_THAT(bmc({"infer", "abc.bm", "--pr", "-", "--json"}).err, contains("only one result"));
}

TEST_CASE("links and pipes stay what they are") {
  const Job job;
  fs::create_symlink("later.bm", "link.bm");
  REQUIRE(
      script("mkfifo pipe; cat pipe > trace & timeout 60 $B $TRAIN -o link.bm --trace pipe && wait").status ==
      0);
  CHECK(fs::is_symlink("link.bm"));
  CHECK(is_trained("later.bm"));
  CHECK(read_file("trace").starts_with("restart,iteration"));
}

TEST_CASE("a file that cannot be replaced is overwritten") {
  const Job job;
  fs::create_directories("fixed");
  fs::create_directories("tmp");
  write_file("fixed/m.bm", std::string(5000, '#'));
  const std::string unprivileged =
      geteuid() == 0 ? "setpriv --bounding-set=-dac_override --inh-caps=-all" : "";
  const Outcome outcome = script(
      fmt::format("chmod a-w fixed; TMPDIR=tmp {} $B $TRAIN -o fixed/m.bm; s=$?; chmod u+w fixed; exit $s",
                  unprivileged));
  CHECK(outcome.status == 0);
  CHECK(is_trained("fixed/m.bm"));
  CHECK_THAT(read_file("fixed/m.bm"), !contains("##"));
  CHECK(fs::is_empty("tmp"));
}

TEST_CASE("a result that cannot be written is kept elsewhere, and the others are saved") {
  const Job job;
  // The directory goes while the command waits for its data.
  const Outcome outcome = script(
      "mkdir gone tmp; mkfifo pipe; (exec > pipe; rmdir gone; cat abc.csv) &\n"
      "TMPDIR=tmp $B train abc.bm pipe -o gone/m.bm --table table.csv");
  CHECK(outcome.status == 1);
  REQUIRE_FALSE(fs::is_empty("tmp"));
  const fs::path copy = fs::directory_iterator("tmp")->path();
  CHECK(is_trained(copy));
  CHECK_THAT(outcome.out, contains("cannot write 'gone/m.bm'") && contains(copy.filename()));
  CHECK(fs::exists("table.csv"));
}

TEST_CASE("a signal leaves no draft") {
  const Job job;
  const std::string signal = GENERATE("TERM", "HUP", "USR1", "PIPE", "ALRM");
  write_file("out.csv", "earlier");
  const Outcome outcome = script(
      "env --default-signal $B sample abc.bm -n 1e12 -o out.csv &\n"
      "until find . -name '.bmc-*' -size +1 | grep -q .; do sleep 0.01; done\n"
      "kill -s " +
      signal + " $!; wait $!");
  CHECK(outcome.status > 128);
  CHECK(job.files() == Names{"abc.bm", "abc.csv", "out.csv"});
  CHECK(read_file("out.csv") == "earlier");
}

TEST_CASE("a request to end saves the training so far, also if it comes twice") {
  const Job job;
  const std::string signal = GENERATE("HUP", "TERM", "USR1");
  const Outcome outcome = script(fmt::format(
      "env --default-signal $B $TRAIN -o m.bm --method sign --iterations 1e12 --checkpoint-every 100 &\n"
      "until [ -f m.bm ]; do sleep 0.01; done; kill -s {0} $!; kill -s {0} $!; wait $!",
      signal));
  CHECK(is_trained("m.bm"));
  CHECK(job.files() == Names{"abc.bm", "abc.csv", "m.bm"});
}

}  // namespace bmc::test
