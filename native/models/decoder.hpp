// Joins the bytes of tokens. Twin: stages.decode.
#pragma once

#include "base/buffer.hpp"
#include "base/table.hpp"

namespace piecework {

class Decoder {
 public:
  enum Kind : u8 { kUsual, kSpecial, kMissing };

  Decoder(Strings tokens, Table<u8> kinds) : tokens_(std::move(tokens)), kinds_(std::move(kinds)) {
    require(kinds_.size() == tokens_.size(), "bad decoder");
  }

  // Throws if an ID is not in the vocabulary.
  void decode(std::span<const u32> ids, bool skip_special, Buffer<u8>& out) const {
    u8* end = out.room(16 * ids.size());
    for (size_t at = 0; at < ids.size(); ++at) {
      const u32 id = ids[at];
      require(id < kinds_.size() && kinds_[id] != kMissing, "no such ID");
      if (skip_special && kinds_[id] == kSpecial) continue;
      const Bytes token = tokens_[id];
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
  Strings tokens_;
  Table<u8> kinds_;
};

}  // namespace piecework
