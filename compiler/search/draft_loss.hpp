// The two phases of a draft's loss on some rows. Each kind of term is summed in the way that suits it.
#pragma once

#include <deque>
#include <optional>

#include "compiler/search/clusters.hpp"
#include "compiler/search/slices.hpp"

namespace bmc::search {

class DraftLoss {
 public:
  // The draft's order must be up to date. All three must outlive the loss. Its calls are collective.
  DraftLoss(const Draft& given_draft, const Rows& given_rows, const Ranks& given_ranks);

  // Mean log Z with the inputs clamped, and with every known cell. Some of the latter has single precision.
  [[nodiscard]] Sum free(const double* params, bool with_gradient) const;
  [[nodiscard]] Sum clamped(const double* params, bool with_gradient) const;

  // For these rows and their patterns. It is made at the first call.
  const RowEvaluator& evaluator();
  [[nodiscard]] const Slices& slices() const { return slices_.value(); }  // if there are no inputs

  // Whether they hold all hidden units.
  [[nodiscard]] bool has_only_small_clusters() const { return in_parts_ && lone_places_.empty(); }
  [[nodiscard]] const std::deque<SmallCluster>& small_clusters() const { return clusters_; }

  // So far, in the lane engine's row costs.
  [[nodiscard]] double work_done() const;

  const Draft& draft;
  const Rows& rows;
  const Ranks& ranks;
  const Network network;
  const Layout layout;
  const std::vector<UnitId> first_moment;

 private:
  // A parameter's place among the weights of the lone hidden units.
  struct LonePlace {
    std::uint32_t parameter;
    std::uint32_t moment;
    std::uint32_t column;
  };

  void sum_visible_terms();
  void place_lone_hidden(const std::vector<bool>& is_lone);

  [[nodiscard]] Sum sum_lone_hidden(const double* params) const;
  [[nodiscard]] Sum sum_rows(const RowSet& set, const double* params, bool with_gradient) const;

  std::optional<Slices> slices_;
  std::optional<LaneEngine> engine_;
  std::optional<RowEvaluator> evaluator_;

  // A complete row's log Z has three parts: terms among visible units, which are linear in the parameters,
  // small clusters, and hidden units that touch no other. With any other cluster it is summed whole.
  bool in_parts_ = true;
  Sum linear_;
  learn::LoneHidden lone_;
  std::vector<LonePlace> lone_places_;
  std::deque<SmallCluster> clusters_;

  mutable double own_work_ = 0;  // which each rank counts whole
};

}  // namespace bmc::search
