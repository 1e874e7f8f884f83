// Writing LLVM IR as ordinary expressions and structured control flow. It keeps LLVM's headers, and the
// differences between its versions, out of the code generator.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace llvm {
class Function;
class Module;
class Value;
}  // namespace llvm

namespace bmc::ir {

struct Type {
  enum class Kind : std::uint8_t { Void, Bool, Int32, Int, Real, Pointer };  // Int has 64 bits
  Kind kind = Kind::Void;
  unsigned lanes = 1;
};

inline constexpr Type kVoid{Type::Kind::Void};
inline constexpr Type kBool{Type::Kind::Bool};
inline constexpr Type kInt32{Type::Kind::Int32};
inline constexpr Type kInt{Type::Kind::Int};
inline constexpr Type kReal{Type::Kind::Real};
inline constexpr Type kPointer{Type::Kind::Pointer};

inline Type reals(unsigned lanes) {
  return {Type::Kind::Real, lanes};
}
inline Type ints(unsigned lanes) {
  return {Type::Kind::Int, lanes};
}

class Builder;

// An SSA value, or a C++ number that takes the type of whatever it meets. A scalar that meets a vector is
// broadcast. Adding an integer to a pointer moves it by bytes.
class Value {
 public:
  Value() = default;
  Value(Builder& builder, llvm::Value* value) : builder_(&builder), value_(value) {}
  Value(double number) : real_(number) {}  // NOLINT(google-explicit-constructor)
  template <typename Whole>
    requires std::is_integral_v<Whole> || std::is_enum_v<Whole>
  Value(Whole number)  // NOLINT(google-explicit-constructor)
      : real_(static_cast<double>(number)), whole_(static_cast<std::int64_t>(number)) {}

  [[nodiscard]] Type type() const;
  [[nodiscard]] Builder& builder() const { return *builder_; }

 private:
  friend class Builder;
  friend struct Access;

  Builder* builder_ = nullptr;
  llvm::Value* value_ = nullptr;
  double real_ = 0;
  std::int64_t whole_ = 0;
};

Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
Value operator/(Value a, Value b);
Value operator&(Value a, Value b);
Value operator|(Value a, Value b);
Value operator^(Value a, Value b);
Value operator<<(Value a, Value b);
Value operator>>(Value a, Value b);  // fills with zeros
Value operator-(Value a);
Value operator!(Value a);

// Integers compare as signed. Only != holds for NaN.
Value operator==(Value a, Value b);
Value operator!=(Value a, Value b);
Value operator<(Value a, Value b);
Value operator<=(Value a, Value b);
Value operator>(Value a, Value b);
Value operator>=(Value a, Value b);

Value select(Value condition, Value a, Value b);
Value min(Value a, Value b);
Value max(Value a, Value b);
Value abs(Value a);
Value sqrt(Value a);
Value is_nan(Value a);
Value multiply_add(Value a, Value b, Value c);  // a * b + c, fused where the CPU can
Value fusable_sum(Value a, Value b);            // the same, if b was made as a product

// Single instructions, which only some types and instruction sets have.
bool has_vector_tables(Value reals);
Value look_up(std::span<const double, 16> table, Value indices);  // by their low four bits
Value times_power_of_two(Value a, Value exponent);                // which is rounded down

Value bits_of(Value real);
Value real_from_bits(Value bits);
Value convert(Value a, Type::Kind kind);  // between integers (signed), or from one to a real

Value broadcast(Value a, unsigned lanes);
Value lane(Value vector, unsigned index);
Value from_lanes(std::span<const Value> scalars);
Value pick_lanes(Value a, Value b, std::span<const int> picks);  // b's lanes count on from a's
std::pair<Value, Value> halves(Value vector);
Value joined(Value low, Value high);
Value any(Value conditions);

// Addresses need only the alignment of one lane.
Value load(Type type, Value address);
void store(Value address, Value value);
void prefetch(Value address);  // into the second-level cache; any address will do

// Entry `index` of a table of 32-bit unsigned integers, as an Int.
Value table_entry(Value table, Value index);

class Variable {
 public:
  Variable(Value address, Type type) : address_(address), type_(type) {}
  [[nodiscard]] Value get() const { return load(type_, address_); }
  void set(Value value) const;

 private:
  Value address_;
  Type type_;
};

struct Function {
  llvm::Function* function = nullptr;
};

struct Signature {
  std::string name;
  Type result = kVoid;
  std::vector<Type> parameters;
  bool exported = false;
};

// Builds one module.
class Builder {
 public:
  using Block = std::function<void()>;
  using Arguments = const std::vector<Value>&;

  Builder();
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  llvm::Module& module();

  // The instruction sets, as LLVM names them, of the functions defined from now on.
  void set_features(std::string features);

  // May be called while another function is being defined.
  Function define(const Signature& signature, const std::function<void(Arguments)>& body);
  // The function of that name, which is defined only if there is none yet.
  Function define_once(const Signature& signature, const std::function<void(Arguments)>& body);
  Function declare(const Signature& signature);
  Value call(Function function, const std::vector<Value>& arguments);
  Value address_of(Function function);
  Value call_address(Type result, Value address, const std::vector<Value>& arguments);
  void call_intrinsic(const std::string& name, Value argument);  // one that returns nothing
  void leave(Value result = {});

  // Gives each function that is exported so far a second name, with this suffix.
  void alias_exports(const std::string& suffix);

  Value constant(Type type, Value number);
  Value integer(Value number) { return constant(kInt, number); }

  // Read-only data, aligned for any scalar.
  Value data(const std::string& name, std::span<const std::uint32_t> entries);
  Value data(const std::string& name, std::span<const double> entries);
  Value data(const std::string& name, std::string_view bytes);

  Variable variable(Value initial);
  // Starts as `number` when the function is entered, wherever it is first asked for.
  Variable accumulator(Type type, Value number);
  Value stack_bytes(std::size_t size);

  void when(Value condition, const Block& then, const Block& otherwise = {});
  // The values, or what `change` makes of them where the condition holds.
  std::vector<Value> changed_when(Value condition, std::vector<Value> values,
                                  const std::function<std::vector<Value>(std::vector<Value>)>& change);
  void leave_if(Value condition, Value result = {});
  void repeat(Value first, Value end, Value stride, const std::function<void(Value)>& body);
  void repeat(Value count, const std::function<void(Value)>& body) { repeat(0, count, 1, body); }
  void repeat_while(const std::function<Value()>& condition, const Block& body);
  // Runs body(index) for the index, below `count`, that `choice` holds.
  void choose(Value choice, std::size_t count, const std::function<void(std::size_t)>& body);

  void zero_bytes(Value address, Value size);
  void copy_bytes(Value destination, Value source, Value size);

  // An Int32 that `compute` gives, other than 0, on the first call and memory gives afterwards.
  Value computed_once(const std::string& name, const std::function<Value()>& compute);

  // Inline assembly whose operands and results are all Int32.
  std::vector<Value> assembly(const std::string& text, const std::string& constraints, unsigned results,
                              const std::vector<Value>& operands);

 private:
  friend struct Access;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bmc::ir
