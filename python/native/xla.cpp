#include "xla.hpp"

#include <mutex>
#include <random>
#include <unordered_map>

#if __has_include(<xla/ffi/api/c_api.h>)
#include <xla/ffi/api/c_api.h>
#endif

namespace bmc::python {
namespace {

struct Registry {
  std::mutex mutex;
  std::unordered_map<std::int64_t, std::shared_ptr<const layer::Layer>> layers;
  // From a random start, so that a program saved by another process finds no layer, and not a wrong one.
  std::int64_t next = std::int64_t{std::random_device()()} << 30U;
};

// Never destroyed, since XLA's threads may outlive this library's statics.
Registry& registry() {
  static auto* const only = new Registry;
  return *only;
}

#ifdef XLA_FFI_API_MAJOR

std::shared_ptr<const layer::Layer> layer_of(std::int64_t handle) {
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().layers.find(handle);
  if (found == registry().layers.end())
    throw std::runtime_error("this program was compiled for a bmc model that is not in this process");
  return found->second;
}

Element element_of(XLA_FFI_DataType type) {
  switch (type) {
    case XLA_FFI_DataType_F64: return Element::Float64;
    case XLA_FFI_DataType_F32: return Element::Float32;
    case XLA_FFI_DataType_BF16: return Element::BFloat16;
    case XLA_FFI_DataType_PRED: return Element::Bool;
    case XLA_FFI_DataType_U32: return Element::UInt32;
    default: throw std::runtime_error("a bmc layer cannot read an array of this type");
  }
}

template <typename Number>
Number attribute(const XLA_FFI_Attrs& attributes, std::string_view name) {
  for (std::int64_t index = 0; index < attributes.size; ++index) {
    if (std::string_view(attributes.names[index]->ptr, attributes.names[index]->len) == name)
      return *static_cast<Number*>(static_cast<XLA_FFI_Scalar*>(attributes.attrs[index])->value);
  }
  throw std::runtime_error("a call of a bmc layer lacks the attribute " + std::string(name));
}

void execute(const XLA_FFI_CallFrame& frame) {
  std::array<Matrix, layer::Arrays::kCount> matrices;
  if (frame.args.size + frame.rets.size != std::ssize(matrices))
    throw std::runtime_error("a call of a bmc layer has the wrong number of arrays");
  for (std::int64_t index = 0; index < std::ssize(matrices); ++index) {
    const auto& buffer = *static_cast<XLA_FFI_Buffer*>(
        index < frame.args.size ? frame.args.args[index] : frame.rets.rets[index - frame.args.size]);
    if (buffer.rank != 2) throw std::runtime_error("an array of a bmc layer is not a matrix");
    matrices[index] = {buffer.data, element_of(buffer.dtype), static_cast<std::size_t>(buffer.dims[0]),
                       static_cast<std::size_t>(buffer.dims[1])};
  }
  layer_of(attribute<std::int64_t>(frame.attrs, "handle"))
      ->run(static_cast<layer::Task>(attribute<std::int64_t>(frame.attrs, "task")),
            attribute<double>(frame.attrs, "temperature"), layer::Arrays::from(matrices));
}

XLA_FFI_Error* handle(XLA_FFI_CallFrame* frame) {
  if (frame->extension_start != nullptr && frame->extension_start->type == XLA_FFI_Extension_Metadata) {
    // XLA refuses a handler of a later version than its own. This one uses only what 0.1 has, whichever
    // header it was built with.
    XLA_FFI_Metadata& metadata =
        *reinterpret_cast<XLA_FFI_Metadata_Extension*>(frame->extension_start)->metadata;
    metadata.api_version = {XLA_FFI_Api_Version_STRUCT_SIZE, nullptr, 0, 1};
    metadata.traits = 0;
    return nullptr;
  }
  try {
    execute(*frame);
    return nullptr;
  } catch (const std::exception& error) {
    XLA_FFI_Error_Create_Args failure{XLA_FFI_Error_Create_Args_STRUCT_SIZE, nullptr, error.what(),
                                      XLA_FFI_Error_Code_FAILED_PRECONDITION};
    return frame->api->XLA_FFI_Error_Create(&failure);
  }
}

#endif

}  // namespace

XlaHandle::XlaHandle(std::shared_ptr<const layer::Layer> layer) {
  const std::scoped_lock lock(registry().mutex);
  number_ = registry().next++;
  registry().layers.emplace(number_, std::move(layer));
}

XlaHandle::~XlaHandle() {
  const std::scoped_lock lock(registry().mutex);
  registry().layers.erase(number_);
}

void* xla_handler() {
#ifdef XLA_FFI_API_MAJOR
  return reinterpret_cast<void*>(handle);
#else
  return nullptr;
#endif
}

}  // namespace bmc::python
