#pragma once

#include <memory>
#include <string>

namespace llvm::orc {
class LLJIT;
}  // namespace llvm::orc

namespace bmc::codegen {

// An object file, linked into this process by ORC for as long as this lives.
class LoadedObject {
 public:
  explicit LoadedObject(const std::string& object);
  LoadedObject(const LoadedObject&) = delete;
  LoadedObject& operator=(const LoadedObject&) = delete;
  ~LoadedObject();

  template <typename Signature>
  [[nodiscard]] Signature* function(const std::string& name) const {
    return reinterpret_cast<Signature*>(address(name));
  }

 private:
  [[nodiscard]] void* address(const std::string& name) const;

  std::unique_ptr<llvm::orc::LLJIT> jit_;
};

}  // namespace bmc::codegen
