// A network as a layer of a neural network: exact answers for rows that lie in another library's arrays. A
// row with a bad value or no allowed state gets NaN, since a compiled graph has no way to raise an error.
#pragma once

#include <array>

#include "compiler/query/engines.hpp"
#include "runtime/support/matrix.hpp"

namespace bmc::layer {

enum class Task : std::uint8_t { LogZ, Loss, Likeliest, Draw };

// The results decide how many rows there are. An array with fewer stands for equal runs of consecutive rows,
// so that parameters can be shared, and the gradient is then the sum over each run.
struct Arrays {
  Matrix params;
  Matrix inputs;
  Matrix outputs;
  Matrix mask;     // whether the row has each unit, or each output
  Matrix weights;  // of any sign, by which each row's derivatives are multiplied
  Matrix seeds;    // two 32-bit words for each row's draw

  Matrix results;  // each row's value, or its state. With no columns, values are not wanted
  Matrix gradient;
  Matrix input_gradient;

  static constexpr std::size_t kCount = 9;
  static Arrays from(const std::array<Matrix, kCount>& in_order);

  [[nodiscard]] std::size_t rows() const { return results.rows; }
  [[nodiscard]] std::size_t run_of(const Matrix& matrix) const { return rows() / matrix.rows; }
  [[nodiscard]] bool want_only_gradient() const {
    return gradient && !input_gradient && results.columns == 0;
  }
};

// Threads may share a layer.
class Layer {
 public:
  Layer(const Layer&) = delete;
  Layer& operator=(const Layer&) = delete;
  virtual ~Layer() = default;

  // Throws InputError if the arrays do not fit the network.
  void run(Task task, double temperature, const Arrays& arrays, const Job& job = {}) const;

  // Whether so many rows take long enough to be worth cancelling.
  [[nodiscard]] virtual bool takes_long(std::size_t rows) const = 0;

 protected:
  explicit Layer(Network given) : network(std::move(given)) {}

  const Network network;

 private:
  virtual void run_checked(Task task, double temperature, const Arrays& arrays, const Job& job) const = 0;

  std::size_t input_count_ = network.inputs().size();
  std::size_t output_count_ = network.outputs().size();
};

// These throw NoAnswer if the network is too wide to be exact.

// For log Z and the loss. Calls have a mask if and only if the layer is `masked`.
std::unique_ptr<Layer> make_value_layer(const Network& network, bool masked, const EngineOptions& options);

// For likeliest states and draws.
std::unique_ptr<Layer> make_state_layer(const Network& network, const EngineOptions& options);

}  // namespace bmc::layer
