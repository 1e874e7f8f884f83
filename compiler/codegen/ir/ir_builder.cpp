#include <llvm/IR/InlineAsm.h>

#include "compiler/codegen/ir/ir_access.hpp"

namespace bmc::ir {
namespace {

llvm::BasicBlock* new_block(llvm::IRBuilder<>& code, const char* name) {
  return llvm::BasicBlock::Create(code.getContext(), name, code.GetInsertBlock()->getParent());
}

// Fills `block` and, unless its body has left the function, goes on to `next`.
void fill(llvm::IRBuilder<>& code, llvm::BasicBlock* block, const Builder::Block& body,
          llvm::BasicBlock* next) {
  code.SetInsertPoint(block);
  if (body) body();
  if (code.GetInsertBlock()->getTerminator() == nullptr) code.CreateBr(next);
  next->moveAfter(code.GetInsertBlock());
}

llvm::GlobalVariable* new_global(llvm::Module& module, const std::string& name, llvm::Constant* value,
                                 bool constant) {
  auto* global = new llvm::GlobalVariable(module, value->getType(), constant,
                                          llvm::GlobalValue::PrivateLinkage, value, name);
  global->setAlignment(llvm::Align(8));
  return global;
}

// LLVM emits bytes in bulk but other arrays entry by entry, so only short tables keep their readable type.
template <typename Entry>
llvm::Constant* array_of(llvm::LLVMContext& context, std::span<const Entry> entries) {
  if (entries.size() <= 4096)
    return llvm::ConstantDataArray::get(context, llvm::ArrayRef(entries.data(), entries.size()));
  return llvm::ConstantDataArray::getString(
      context, {reinterpret_cast<const char*>(entries.data()), entries.size_bytes()}, false);
}

}  // namespace

Builder::Builder() : state_(std::make_unique<State>()) {}
Builder::~Builder() = default;

llvm::Module& Builder::module() {
  return state_->module;
}

void Builder::set_features(std::string features) {
  state_->features = std::move(features);
}

Function Builder::declare(const Signature& signature) {
  std::vector<llvm::Type*> parameters;
  parameters.reserve(signature.parameters.size());
  for (const Type type : signature.parameters) parameters.push_back(Access::raw(*this, type));
  auto* type = llvm::FunctionType::get(Access::raw(*this, signature.result), parameters, false);
  return {llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, signature.name, state_->module)};
}

Function Builder::define(const Signature& signature, const std::function<void(Arguments)>& body) {
  llvm::Function* function = declare(signature).function;
  if (!signature.exported) function->setLinkage(llvm::GlobalValue::InternalLinkage);
  function->setDoesNotThrow();
  function->setUWTableKind(llvm::UWTableKind::Default);
  if (!state_->features.empty()) function->addFnAttr("target-features", state_->features);
  function->addFnAttr("tune-cpu", "generic");

  llvm::IRBuilder<>& code = state_->code;
  const llvm::IRBuilderBase::InsertPointGuard resume(code);
  code.SetInsertPoint(llvm::BasicBlock::Create(state_->context, "entry", function));
  std::vector<Value> arguments;
  for (llvm::Argument& argument : function->args()) arguments.emplace_back(*this, &argument);
  body(arguments);
  if (code.GetInsertBlock()->getTerminator() == nullptr) leave();
  return {function};
}

Function Builder::define_once(const Signature& signature, const std::function<void(Arguments)>& body) {
  llvm::Function* known = state_->module.getFunction(signature.name);
  return known != nullptr ? Function{known} : define(signature, body);
}

Value Builder::call(Function function, const std::vector<Value>& arguments) {
  std::vector<llvm::Value*> raw;
  for (const llvm::Argument& parameter : function.function->args()) {
    raw.push_back(Access::as(*this, parameter.getType(), arguments.at(raw.size())));
  }
  return {*this, state_->code.CreateCall(function.function, raw)};
}

Value Builder::address_of(Function function) {
  return {*this, function.function};
}

Value Builder::call_address(Type result, Value address, const std::vector<Value>& arguments) {
  std::vector<llvm::Value*> raw;
  std::vector<llvm::Type*> types;
  for (const Value& argument : arguments) {
    raw.push_back(argument.value_);
    types.push_back(argument.value_->getType());
  }
  return {*this, state_->code.CreateCall(llvm::FunctionType::get(Access::raw(*this, result), types, false),
                                         address.value_, raw)};
}

void Builder::call_intrinsic(const std::string& name, Value argument) {
  llvm::IRBuilder<>& code = state_->code;
  code.CreateCall(state_->module.getOrInsertFunction(name, code.getVoidTy(), argument.value_->getType()),
                  {argument.value_});
}

void Builder::alias_exports(const std::string& suffix) {
  for (llvm::Function& function : state_->module) {
    if (function.isDeclaration() || !function.hasExternalLinkage()) continue;
    function.setDSOLocal(true);  // so that calls among them never reach another library's of the same name
    llvm::GlobalAlias::create(function.getName() + suffix, &function);
  }
}

void Builder::leave(Value result) {
  llvm::IRBuilder<>& code = state_->code;
  llvm::Type* type = code.getCurrentFunctionReturnType();
  if (type->isVoidTy()) {
    code.CreateRetVoid();
  } else {
    code.CreateRet(Access::as(*this, type, result));
  }
}

Value Builder::constant(Type type, Value number) {
  return {*this, Access::as(*this, Access::raw(*this, type), number)};
}

Value Builder::data(const std::string& name, std::span<const std::uint32_t> entries) {
  return {*this, new_global(state_->module, name, array_of(state_->context, entries), true)};
}

Value Builder::data(const std::string& name, std::span<const double> entries) {
  return {*this, new_global(state_->module, name, array_of(state_->context, entries), true)};
}

Value Builder::data(const std::string& name, std::string_view bytes) {
  return {*this,
          new_global(state_->module, name, llvm::ConstantDataArray::getString(state_->context, bytes), true)};
}

Variable Builder::accumulator(Type type, Value number) {
  llvm::IRBuilder<>& code = state_->code;
  const llvm::IRBuilderBase::InsertPointGuard resume(code);
  llvm::BasicBlock& entry = code.GetInsertBlock()->getParent()->getEntryBlock();
  code.SetInsertPoint(&entry, entry.begin());
  const Variable variable({*this, code.CreateAlloca(Access::raw(*this, type))}, type);
  variable.set(number);
  return variable;
}

Variable Builder::variable(Value initial) {
  const Variable variable = accumulator(initial.type(), 0);
  variable.set(initial);
  return variable;
}

Value Builder::stack_bytes(std::size_t size) {
  llvm::BasicBlock& entry = state_->code.GetInsertBlock()->getParent()->getEntryBlock();
  llvm::IRBuilder<> code(&entry, entry.begin());
  llvm::AllocaInst* bytes = code.CreateAlloca(llvm::ArrayType::get(code.getInt64Ty(), (size + 7) / 8));
  bytes->setAlignment(llvm::Align(size > 1024 ? 64 : 8));  // large ones hold vectors
  return {*this, bytes};
}

void Builder::when(Value condition, const Block& then, const Block& otherwise) {
  llvm::IRBuilder<>& code = state_->code;
  llvm::BasicBlock* taken = new_block(code, "then");
  llvm::BasicBlock* skipped = otherwise ? new_block(code, "else") : nullptr;
  llvm::BasicBlock* after = new_block(code, "after");
  code.CreateCondBr(condition.value_, taken, otherwise ? skipped : after);
  fill(code, taken, then, after);
  if (otherwise) fill(code, skipped, otherwise, after);
  code.SetInsertPoint(after);
}

std::vector<Value> Builder::changed_when(
    Value condition, std::vector<Value> values,
    const std::function<std::vector<Value>(std::vector<Value>)>& change) {
  std::vector<Variable> held;
  held.reserve(values.size());
  for (const Value& value : values) held.push_back(variable(value));
  when(condition, [&] {
    values = change(values);
    for (std::size_t index = 0; index < held.size(); ++index) held[index].set(values[index]);
  });
  for (std::size_t index = 0; index < held.size(); ++index) values[index] = held[index].get();
  return values;
}

void Builder::leave_if(Value condition, Value result) {
  when(condition, [&] { leave(result); });
}

void Builder::repeat_while(const std::function<Value()>& condition, const Block& body) {
  llvm::IRBuilder<>& code = state_->code;
  llvm::BasicBlock* loop = new_block(code, "loop");
  llvm::BasicBlock* done = new_block(code, "done");
  const auto test = [&] { code.CreateCondBr(condition().value_, loop, done); };
  test();
  fill(
      code, loop,
      [&] {
        body();
        test();
      },
      done);
  code.SetInsertPoint(done);
}

void Builder::repeat(Value first, Value end, Value stride, const std::function<void(Value)>& body) {
  if (end.value_ == nullptr && first.value_ == nullptr) {
    if (first.whole_ >= end.whole_) return;
    if (stride.value_ == nullptr && first.whole_ + stride.whole_ >= end.whole_) return body(integer(first));
  }
  const Variable index = variable(integer(first));
  repeat_while([&] { return index.get() < end; },
               [&] {
                 const Value current = index.get();
                 body(current);
                 index.set(current + stride);
               });
}

void Builder::choose(Value choice, std::size_t count, const std::function<void(std::size_t)>& body) {
  llvm::IRBuilder<>& code = state_->code;
  llvm::BasicBlock* after = new_block(code, "chosen");
  llvm::SwitchInst* cases = code.CreateSwitch(choice.value_, after);
  for (std::size_t index = 0; index < count; ++index) {
    llvm::BasicBlock* block = new_block(code, "case");
    cases->addCase(code.getInt64(index), block);
    fill(code, block, [&] { body(index); }, after);
  }
  code.SetInsertPoint(after);
}

void Builder::zero_bytes(Value address, Value size) {
  state_->code.CreateMemSet(address.value_, state_->code.getInt8(0), integer(size).value_,
                            llvm::MaybeAlign());
}

void Builder::copy_bytes(Value destination, Value source, Value size) {
  state_->code.CreateMemCpy(destination.value_, {}, source.value_, {}, integer(size).value_);
}

Value Builder::computed_once(const std::string& name, const std::function<Value()>& compute) {
  llvm::IRBuilder<>& code = state_->code;
  llvm::GlobalVariable* cell = new_global(state_->module, name, code.getInt32(0), false);
  llvm::LoadInst* remembered = code.CreateAlignedLoad(code.getInt32Ty(), cell, llvm::Align(4));
  remembered->setAtomic(llvm::AtomicOrdering::Monotonic);
  const Variable result = variable({*this, remembered});
  when(result.get() == 0, [&] {
    result.set(compute());
    code.CreateAlignedStore(result.get().value_, cell, llvm::Align(4))
        ->setAtomic(llvm::AtomicOrdering::Monotonic);
  });
  return result.get();
}

std::vector<Value> Builder::assembly(const std::string& text, const std::string& constraints,
                                     unsigned results, const std::vector<Value>& operands) {
  llvm::IRBuilder<>& code = state_->code;
  const auto words = [&](std::size_t count) { return std::vector<llvm::Type*>(count, code.getInt32Ty()); };
  auto* type = llvm::FunctionType::get(llvm::StructType::get(state_->context, words(results)),
                                       words(operands.size()), false);
  std::vector<llvm::Value*> raw;
  raw.reserve(operands.size());
  for (const Value& operand : operands) raw.push_back(constant(kInt32, operand).value_);
  llvm::Value* call = code.CreateCall(type, llvm::InlineAsm::get(type, text, constraints, true), raw);
  std::vector<Value> outputs;
  outputs.reserve(results);
  for (unsigned index = 0; index < results; ++index)
    outputs.emplace_back(*this, code.CreateExtractValue(call, index));
  return outputs;
}

}  // namespace bmc::ir
