// Rows with their own parameters stream more memory than a core can fetch on demand. So while a block is
// solved, each step or batch of exponentials asks for a few lines of the block's gradient and of the next
// block's parameters.
#pragma once

#include "compiler/codegen/kernel.hpp"

namespace bmc::codegen {

// Null addresses turn fetching off.
void start_fetching(ir::Value workspace, const Layout& layout, ir::Value params, ir::Value gradient);

// For one function that runs operations.
class FetchAhead {
 public:
  FetchAhead(const Kernel& kernel, ir::Value workspace, const Layout& layout, bool wanted);

  void fetch() const;
  void finish() const;

 private:
  std::size_t stride_ = 0;  // in bytes; 0 if this kernel does not fetch ahead
  ir::Value stored_;
  std::vector<ir::Variable> cursors_;
};

}  // namespace bmc::codegen
