// The merging of BPE, on IDs. The lowest rank wins, and ties go left. Twin: stages.bpe.merge.
#pragma once

#include "base/lookup.hpp"
#include "steps/step.hpp"

namespace piecework {

class Merger {
 public:
  // `ranks` gives a pair's rank, and `results` the ID that a rank makes. Where several merges share a rank,
  // that is kNone, and `tied_results` gives the ID for the pair.
  Merger(PairTable ranks, Table<u32> results, PairTable tied_results)
      : ranks_(std::move(ranks)), results_(std::move(results)), tied_results_(std::move(tied_results)) {
    require(results_.size() <= kNone && results_.all_below(kNone + 1), "bad merge results");
    for (size_t rank = 0; rank < results_.size(); ++rank) {
      consecutive_ &= results_[rank] == results_[0] + rank && results_[rank] != kNone;
    }
  }

  // Merges in place until no pair has a rank or only `fewest` symbols are left. Returns how many are left.
  size_t merge(std::span<u32> ids, size_t fewest, Worker& worker) const;
  // The same for the worker's IDs from `first` on, but if that is allowed it leaves them waiting for
  // `finish`.
  void merge_last(size_t first, Worker& worker) const;
  void finish(Worker& worker) const { merge_by_scanning(worker.waiting, worker.ids.data()); }

  size_t ranks() const { return results_.size(); }
  u32 rank(u32 left, u32 right) const { return ranks_.find(left, right); }
  u32 result(u32 rank) const { return results_[rank]; }

 private:
  static constexpr size_t kMostScanned = 128;

  u32 joined(u32 rank, u32 left, u32 right) const {
    if (consecutive_) return results_[0] + rank;
    return results_[rank] != kNone ? results_[rank] : tied_results_.find(left, right);
  }

  void enlist(std::span<const u32> word, size_t first_id, size_t fewest, WaitingMerges& waiting) const;
  void merge_by_scanning(WaitingMerges& waiting, u32* results) const;
  size_t merge_by_queue(std::span<u32> ids, size_t fewest, Worker& worker) const;

  PairTable ranks_;
  Table<u32> results_;
  PairTable tied_results_;
  bool consecutive_ = true;  // IDs follow ranks, as they usually do, which saves a cache miss in each merge
};

}  // namespace piecework
