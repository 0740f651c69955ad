// Steps that are one short loop each. Twins: stages.split.
#pragma once

#include "base/table.hpp"
#include "simd/classifier.hpp"
#include "steps/step.hpp"

namespace piecework {

// Puts a marker in front of text that does not start with it.
class Prefix final : public Step {
 public:
  explicit Prefix(Table<u8> marker) : marker_(std::move(marker)) {}

  void run(Text text, Rest rest) const override {
    if (text.size() >= marker_.size() && std::equal(marker_.begin(), marker_.end(), text.begin))
      return rest(text);
    Rewriter rewriter(text, *rest.scratch);
    rewriter.replace(text.begin, text.begin).append(marker_);
    rest(rewriter.finish());
  }

 private:
  Table<u8> marker_;
};

// Cuts text wherever the class of its characters changes.
class ClassSplit final : public Step {
 public:
  // The values of the character table. Any other value is a class whose runs stay together.
  enum Class : u8 { kUsual, kRemoved, kIsolated };

  // Characters that are not kUsual start with one of `leads`.
  ClassSplit(Classifier classifier, CharTable<u8> classes, Table<u8> leads)
      : classifier_(classifier), classes_(std::move(classes)), leads_(leads) {}

  void run(Text text, Rest rest) const override {
    const u8* done = text.begin;
    for (const u8* block = text.begin; block < text.end; block += 64) {
      for (u64 leads = classifier_.members(block, leads_) & low_bits(text.end - block); leads;
           leads &= leads - 1) {
        const u8* start = block + std::countr_zero(leads);
        const u8 kind = start < done ? u8{kUsual} : classes_[read_char(start).point];
        if (kind == kUsual) continue;
        rest(text.part(done, start));
        done = start;
        do done = std::min(done + char_size(*done), text.end);
        while (kind != kIsolated && done < text.end && classes_[read_char(done).point] == kind);
        if (kind != kRemoved) rest(text.part(start, done));
      }
    }
    rest(text.part(done, text.end));
  }

 private:
  Classifier classifier_;
  CharTable<u8> classes_;
  ByteSet leads_;
};

}  // namespace piecework
