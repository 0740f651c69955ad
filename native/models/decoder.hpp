// Joins the bytes of tokens, which may be different while the text is still opening. Twin: stages.decode.
#pragma once

#include "base/buffer.hpp"
#include "base/table.hpp"

namespace piecework {

class Decoder {
 public:
  enum Flag : u8 { kSkippable = 1, kMissing = 2, kKeepsOpening = 4 };

  Decoder(Strings opening, Strings later, Table<u8> flags)
      : opening_(std::move(opening)), later_(std::move(later)), flags_(std::move(flags)) {
    require(flags_.size() == opening_.size() && flags_.size() == later_.size(), "bad decoder");
  }

  // Throws if an ID is not in the vocabulary.
  void decode(std::span<const u32> ids, bool skip_special, Buffer<u8>& out) const {
    const auto shown = [&, skipped = skip_special ? kSkippable : 0](u32 id) {
      require(id < flags_.size() && !(flags_[id] & kMissing), "no such ID");
      return !(flags_[id] & skipped);
    };
    size_t at = 0;
    for (bool opening = true; opening && at < ids.size(); ++at) {
      if (!shown(ids[at])) continue;
      out.append(opening_[ids[at]]);
      opening = flags_[ids[at]] & kKeepsOpening;
    }
    u8* end = out.room(16 * (ids.size() - at));
    for (; at < ids.size(); ++at) {
      if (!shown(ids[at])) continue;
      const Bytes token = later_[ids[at]];
      if (token.size() <= 16) [[likely]] {
        std::memcpy(end, token.data(), 16);  // one store, whatever the length
        end += token.size();
      } else {
        out.end_at(end);
        out.append(token);
        end = out.room(16 * (ids.size() - at));
      }
    }
    out.end_at(end);
  }

 private:
  Strings opening_, later_;
  Table<u8> flags_;
};

}  // namespace piecework
