#include "compiler/codegen/link/object_cache.hpp"

#include <atomic>
#include <thread>

#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"

namespace bmc::test {
namespace {

// Turns the cache on, in the scratch directory.
class CacheHere : public Scratch {
 public:
  CacheHere() {
    unsetenv("BMC_NO_CACHE");
    setenv("XDG_CACHE_HOME", std::filesystem::current_path().c_str(), 1);
  }
  CacheHere(const CacheHere&) = delete;
  CacheHere& operator=(const CacheHere&) = delete;
  ~CacheHere() { setenv("BMC_NO_CACHE", "1", 1); }

  [[nodiscard]] std::vector<std::string> entries() const {
    std::vector<std::string> names = files();
    std::erase_if(names, [](const std::string& name) { return !name.ends_with(".kernel"); });
    return names;
  }
};

}  // namespace

TEST_CASE("an object is made once, and again if its entry is damaged") {
  const CacheHere cache;
  int made = 0;
  const auto get = [&] { return codegen::cached_object("recipe", [&] { return ++made, "object"; }); };
  CHECK(get() == "object");
  CHECK(get() == "object");
  CHECK(made == 1);
  const std::string entry = cache.entries().at(0);
  const std::string whole = read_file(entry);
  for (const std::string& damaged :
       {std::string(), whole.substr(0, 70), whole + "x", whole.substr(0, whole.size() - 1) + "x"}) {
    write_file(entry, damaged);
    CHECK(get() == "object");
    CHECK(read_file(entry) == whole);
  }
}

TEST_CASE("the cache stays within its bound under concurrent use, and need not be writable") {
  const CacheHere cache;
  std::atomic<int> wrong = 0;
  const auto use = [&] {
    for (int round = 0; round < 60; ++round) {
      const std::string object(1000, static_cast<char>('a' + (round % 20)));
      wrong += codegen::cached_object(
                   object.substr(0, 1), [&] { return std::string(object); }, 5000) == object
                   ? 0
                   : 1;
    }
  };
  {
    const std::jthread other(use);
    use();
  }
  CHECK(cache.entries().size() <= 4);
  std::filesystem::remove_all("bmc");
  write_file("bmc", "not a directory");
  use();
  CHECK(wrong == 0);
}

TEST_CASE("new values and temperatures reuse a kernel, and new fixed values do not") {
  const CacheHere cache;
  const auto log_z = [](const std::string& value, const std::string& temperature) {
    write_file("net.bm", "output a; bias a = " + value);
    return bmc_json({"infer", "net.bm", "--temperature", temperature}).number("/log_z");
  };
  CHECK(log_z("100", "1") == 100);
  CHECK(log_z("400", "2") == 200);
  CHECK(cache.entries().size() == 1);
  CHECK(log_z("300 fixed", "1") == 300);
  CHECK(log_z("500 fixed", "1") == 500);
  CHECK(cache.entries().size() == 3);
}

}  // namespace bmc::test
