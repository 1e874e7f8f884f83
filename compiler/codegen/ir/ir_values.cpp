#include <llvm/IR/IntrinsicsX86.h>

#include <array>
#include <numeric>

#include "compiler/codegen/ir/ir_access.hpp"

namespace bmc::ir {
namespace {

using llvm::CmpInst;
using llvm::Instruction;

unsigned lanes_of(const llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector != nullptr ? vector->getNumElements() : 1;
}

// Values brought to one type: that of the widest which is no literal.
struct Operands {
  Operands(std::initializer_list<Value> values) {
    for (const Value& value : values) {
      if (Access::is_literal(value)) continue;
      llvm::Type* own = Access::raw(value)->getType();
      if (type == nullptr || lanes_of(own) > lanes_of(type)) type = own;
      builder = &value.builder();
    }
    if (builder == nullptr) throw std::logic_error("arithmetic on literals alone has no type");
    for (const Value& value : values) raw.push_back(Access::as(*builder, type, value));
  }

  [[nodiscard]] llvm::IRBuilder<>& code() const { return Access::code(*builder); }
  [[nodiscard]] Value wrap(llvm::Value* value) const { return {*builder, value}; }

  Builder* builder = nullptr;
  llvm::Type* type = nullptr;
  llvm::SmallVector<llvm::Value*, 3> raw;
};

Value arithmetic(Instruction::BinaryOps on_integers, Instruction::BinaryOps on_reals, Value a, Value b) {
  const Operands x{a, b};
  return x.wrap(
      x.code().CreateBinOp(x.type->isFPOrFPVectorTy() ? on_reals : on_integers, x.raw[0], x.raw[1]));
}

Value bitwise(Instruction::BinaryOps operation, Value a, Value b) {
  return arithmetic(operation, operation, a, b);
}

Value compare(CmpInst::Predicate on_integers, CmpInst::Predicate on_reals, Value a, Value b) {
  const Operands x{a, b};
  return x.wrap(x.code().CreateCmp(x.type->isFPOrFPVectorTy() ? on_reals : on_integers, x.raw[0], x.raw[1]));
}

Value intrinsic(llvm::Intrinsic::ID id, std::initializer_list<Value> arguments) {
  const Operands x(arguments);
  return x.wrap(x.code().CreateIntrinsic(id, {x.type}, x.raw));
}

Value reinterpret(Value a, Type::Kind kind) {
  const Operands x{a};
  return x.wrap(x.code().CreateBitCast(x.raw[0], Access::raw(*x.builder, {kind, a.type().lanes})));
}

constexpr unsigned kWidestRegister = 8;

// LLVM splits long vectors into registers itself, except for the instructions of one architecture.
Value by_registers(Value a, Value b, const std::function<llvm::Value*(const Operands&)>& emit) {
  if (a.type().lanes == kWidestRegister) return {a.builder(), emit({a, b})};
  const Value low = by_registers(halves(a).first, halves(b).first, emit);
  return joined(low, by_registers(halves(a).second, halves(b).second, emit));
}

llvm::Align lane_alignment(const llvm::Type* type) {
  return llvm::Align(type->isPointerTy() ? sizeof(void*) : std::max(1U, type->getScalarSizeInBits() / 8));
}

}  // namespace

llvm::Type* Access::raw(Builder& builder, Type type) {
  llvm::IRBuilder<>& ir = code(builder);
  const std::array<llvm::Type*, 6> scalars{ir.getVoidTy(),  ir.getInt1Ty(),   ir.getInt32Ty(),
                                           ir.getInt64Ty(), ir.getDoubleTy(), ir.getPtrTy()};
  llvm::Type* scalar = scalars.at(static_cast<std::size_t>(type.kind));
  return type.lanes == 1 ? scalar : llvm::FixedVectorType::get(scalar, type.lanes);
}

llvm::Value* Access::as(Builder& builder, llvm::Type* type, const Value& value) {
  if (is_literal(value)) {
    if (type->isPointerTy()) return llvm::Constant::getNullValue(type);
    if (type->isFPOrFPVectorTy()) return llvm::ConstantFP::get(type, value.real_);
    return llvm::ConstantInt::get(type,
                                  llvm::APInt(64, value.whole_, true).trunc(type->getScalarSizeInBits()));
  }
  if (lanes_of(value.value_->getType()) == lanes_of(type)) return value.value_;
  return code(builder).CreateVectorSplat(lanes_of(type), value.value_);
}

Type Value::type() const {
  const llvm::Type* scalar = value_->getType()->getScalarType();
  Type::Kind kind = Type::Kind::Pointer;
  if (scalar->isDoubleTy()) kind = Type::Kind::Real;
  if (scalar->isIntegerTy(1)) kind = Type::Kind::Bool;
  if (scalar->isIntegerTy(32)) kind = Type::Kind::Int32;
  if (scalar->isIntegerTy(64)) kind = Type::Kind::Int;
  return {kind, lanes_of(value_->getType())};
}

Value operator+(Value a, Value b) {
  if (Access::is_literal(a) || a.type().kind != Type::Kind::Pointer) {
    return arithmetic(Instruction::Add, Instruction::FAdd, a, b);
  }
  const Operands x{a};
  return x.wrap(x.code().CreateGEP(x.code().getInt8Ty(), x.raw[0], Access::raw(x.builder->integer(b))));
}

// clang-format off
Value operator-(Value a, Value b) { return arithmetic(Instruction::Sub, Instruction::FSub, a, b); }
Value operator*(Value a, Value b) { return arithmetic(Instruction::Mul, Instruction::FMul, a, b); }
Value operator/(Value a, Value b) { return arithmetic(Instruction::UDiv, Instruction::FDiv, a, b); }
Value operator&(Value a, Value b) { return bitwise(Instruction::And, a, b); }
Value operator|(Value a, Value b) { return bitwise(Instruction::Or, a, b); }
Value operator^(Value a, Value b) { return bitwise(Instruction::Xor, a, b); }
Value operator<<(Value a, Value b) { return bitwise(Instruction::Shl, a, b); }
Value operator>>(Value a, Value b) { return bitwise(Instruction::LShr, a, b); }
Value operator!(Value a) { return a ^ -1; }
Value operator==(Value a, Value b) { return compare(CmpInst::ICMP_EQ, CmpInst::FCMP_OEQ, a, b); }
Value operator!=(Value a, Value b) { return compare(CmpInst::ICMP_NE, CmpInst::FCMP_UNE, a, b); }
Value operator<(Value a, Value b) { return compare(CmpInst::ICMP_SLT, CmpInst::FCMP_OLT, a, b); }
Value operator<=(Value a, Value b) { return compare(CmpInst::ICMP_SLE, CmpInst::FCMP_OLE, a, b); }
Value operator>(Value a, Value b) { return compare(CmpInst::ICMP_SGT, CmpInst::FCMP_OGT, a, b); }
Value operator>=(Value a, Value b) { return compare(CmpInst::ICMP_SGE, CmpInst::FCMP_OGE, a, b); }
Value is_nan(Value a) { return compare(CmpInst::ICMP_NE, CmpInst::FCMP_UNO, a, 0); }
Value min(Value a, Value b) { return select(a < b, a, b); }
Value max(Value a, Value b) { return select(a > b, a, b); }
Value abs(Value a) { return intrinsic(llvm::Intrinsic::fabs, {a}); }
Value sqrt(Value a) { return intrinsic(llvm::Intrinsic::sqrt, {a}); }
Value multiply_add(Value a, Value b, Value c) { return intrinsic(llvm::Intrinsic::fmuladd, {a, b, c}); }
Value bits_of(Value real) { return reinterpret(real, Type::Kind::Int); }
Value real_from_bits(Value bits) { return reinterpret(bits, Type::Kind::Real); }
// clang-format on

Value fusable_sum(Value a, Value b) {
  const auto* product = llvm::dyn_cast_or_null<llvm::BinaryOperator>(Access::raw(b));
  if (product == nullptr || product->getOpcode() != Instruction::FMul) return a + b;
  return multiply_add({b.builder(), product->getOperand(0)}, {b.builder(), product->getOperand(1)}, a);
}

Value operator-(Value a) {
  const Operands x{a};
  return x.wrap(x.type->isFPOrFPVectorTy() ? x.code().CreateFNeg(x.raw[0]) : x.code().CreateNeg(x.raw[0]));
}

Value select(Value condition, Value a, Value b) {
  const unsigned lanes = condition.type().lanes;
  const auto widen = [&](Value value) { return Access::is_literal(value) ? value : broadcast(value, lanes); };
  const Operands x{widen(a), widen(b)};
  return x.wrap(x.code().CreateSelect(Access::raw(condition), x.raw[0], x.raw[1]));
}

bool has_vector_tables(Value reals) {
  return reals.type().lanes % kWidestRegister == 0 &&
         Access::features(reals.builder()).find("+avx512f") != std::string::npos;
}

Value look_up(std::span<const double, 16> table, Value indices) {
  return by_registers(indices, indices, [&](const Operands& x) {
    const auto half = [&](std::size_t first) {
      return llvm::ConstantDataVector::get(x.type->getContext(), llvm::ArrayRef(&table[first], 8));
    };
    return x.code().CreateIntrinsic(llvm::Intrinsic::x86_avx512_vpermi2var_pd_512, {},
                                    {half(0), x.raw[0], half(8)});
  });
}

Value times_power_of_two(Value a, Value exponent) {
  constexpr std::uint32_t kCurrentRounding = 4;
  return by_registers(a, exponent, [&](const Operands& x) {
    return x.code().CreateIntrinsic(
        llvm::Intrinsic::x86_avx512_mask_scalef_pd_512, {},
        {x.raw[0], x.raw[1], x.raw[0], x.code().getInt8(0xFF), x.code().getInt32(kCurrentRounding)});
  });
}

Value convert(Value a, Type::Kind kind) {
  const Operands x{a};
  llvm::Type* target = Access::raw(*x.builder, {kind, a.type().lanes});
  if (kind == Type::Kind::Real) return x.wrap(x.code().CreateSIToFP(x.raw[0], target));
  if (x.type->isPointerTy()) return x.wrap(x.code().CreatePtrToInt(x.raw[0], target));
  return x.wrap(x.code().CreateIntCast(x.raw[0], target, a.type().kind != Type::Kind::Bool));
}

Value broadcast(Value a, unsigned lanes) {
  return a.type().lanes > 1 ? a : a.builder().constant({a.type().kind, lanes}, a);
}

Value lane(Value vector, unsigned index) {
  const Operands x{vector};
  return lanes_of(x.type) == 1 ? vector : x.wrap(x.code().CreateExtractElement(x.raw[0], index));
}

Value from_lanes(std::span<const Value> scalars) {
  if (scalars.size() == 1) return scalars[0];
  const Operands x{scalars[0]};
  llvm::Value* vector = llvm::PoisonValue::get(llvm::FixedVectorType::get(x.type, scalars.size()));
  for (std::size_t index = 0; index < scalars.size(); ++index) {
    vector = x.code().CreateInsertElement(vector, Access::raw(scalars[index]), index);
  }
  return x.wrap(vector);
}

Value pick_lanes(Value a, Value b, std::span<const int> picks) {
  const Operands x{a, b};
  if (picks.size() == 1)
    return lane(picks[0] < static_cast<int>(lanes_of(x.type)) ? a : b, picks[0] % lanes_of(x.type));
  return x.wrap(x.code().CreateShuffleVector(x.raw[0], x.raw[1], llvm::ArrayRef(picks.data(), picks.size())));
}

std::pair<Value, Value> halves(Value vector) {
  std::vector<int> picks(vector.type().lanes);
  std::iota(picks.begin(), picks.end(), 0);
  const Value low = pick_lanes(vector, vector, std::span(picks).first(picks.size() / 2));
  return {low, pick_lanes(vector, vector, std::span(picks).last(picks.size() / 2))};
}

Value joined(Value low, Value high) {
  std::vector<int> picks(2UL * low.type().lanes);
  std::iota(picks.begin(), picks.end(), 0);
  return pick_lanes(low, high, picks);
}

Value any(Value conditions) {
  const Operands x{conditions};
  return lanes_of(x.type) == 1 ? conditions : x.wrap(x.code().CreateOrReduce(x.raw[0]));
}

Value load(Type type, Value address) {
  const Operands x{address};
  llvm::Type* loaded = Access::raw(*x.builder, type);
  return x.wrap(x.code().CreateAlignedLoad(loaded, x.raw[0], lane_alignment(loaded)));
}

void store(Value address, Value value) {
  const Operands x{value};
  x.code().CreateAlignedStore(x.raw[0], Access::raw(address), lane_alignment(x.type));
}

void prefetch(Value address) {
  const Operands x{address};
  x.code().CreateIntrinsic(llvm::Intrinsic::prefetch, {x.type},
                           {x.raw[0], x.code().getInt32(0), x.code().getInt32(2), x.code().getInt32(1)});
}

Value table_entry(Value table, Value index) {
  const Operands x{load(kInt32, table + (table.builder().integer(index) * 4))};
  return x.wrap(x.code().CreateZExt(x.raw[0], x.code().getInt64Ty()));
}

void Variable::set(Value value) const {
  store(address_, address_.builder().constant(type_, value));
}

}  // namespace bmc::ir
