#include <unistd.h>

#include <iostream>

#include "compiler/driver/run.hpp"

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  return bmc::driver::run({argv + 1, argv + argc}, std::cout, std::cerr, isatty(STDERR_FILENO) != 0);
}
