// Writes a result's fields as JSON while they come.
#include <llvm/Support/JSON.h>
#include <llvm/Support/raw_os_ostream.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "compiler/driver/commands.hpp"

namespace bmc::driver {
namespace {

class Json final : public Fields {
 public:
  explicit Json(llvm::json::OStream& out) : out_(out) {}

  void text(std::string_view key, std::string_view value) override { put(key, value); }
  void flag(std::string_view key, bool value) override { put(key, value); }
  void count(std::string_view key, std::size_t value) override { put(key, value); }
  void object(std::string_view key, const Fill& fill) override {
    entry(key, [&] { out_.object([&] { within(false, fill); }); });
  }
  void array(std::string_view key, const Fill& fill) override {
    entry(key, [&] { out_.array([&] { within(true, fill); }); });
  }

  void number(std::string_view key, std::optional<double> value) override {
    // The library would write null, which here means "not defined".
    if (value && !std::isfinite(*value))
      throw std::logic_error("the result '" + std::string(key) + "' is not finite");
    put(key, value ? nlohmann::json(*value + 0.0) : nlohmann::json());
  }

 private:
  // LLVM only lays the text out, since it would not write a double in its fewest digits.
  void put(std::string_view key, const nlohmann::json& value) {
    entry(key, [&] { out_.rawValue(value.dump()); });
  }

  void entry(std::string_view key, llvm::function_ref<void()> write) {
    if (in_array_) return write();
    out_.attributeBegin(key);
    write();
    out_.attributeEnd();
  }

  void within(bool is_array, const Fill& fill) {
    const bool outer = std::exchange(in_array_, is_array);
    fill();
    in_array_ = outer;
  }

  llvm::json::OStream& out_;
  bool in_array_ = false;
};

}  // namespace

void print_json(const Options& options, const Console& console, const std::function<void(Fields&)>& write) {
  llvm::raw_os_ostream text(console.out);
  llvm::json::OStream out(text, 2);
  Json json(out);
  out.object([&] {
    if (options.mpi) json.count("ranks", options.engine.job.ranks->size());
    write(json);
  });
  text << '\n';
}

}  // namespace bmc::driver
