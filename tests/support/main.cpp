#define CATCH_CONFIG_RUNNER
#include "support/catch.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): Catch2 reports what tests throw
int main(int argc, char** argv) {
  setenv("BMC_NO_CACHE", "1", 1);  // tests compile afresh, and leave the user's cache alone
  return Catch::Session().run(argc, argv);
}
