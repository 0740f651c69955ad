// The steps that Python chains into an encoder.
#include "models/byte_bpe.hpp"
#include "python/casters.hpp"
#include "steps/added_tokens.hpp"
#include "steps/pattern_scanner.hpp"
#include "steps/simple_steps.hpp"
#include "steps/unicode_form.hpp"

namespace piecework {

void bind_steps(nb::module_& module) {
  nb::class_<Scanner>(module, "Scanner");
  nb::class_<PatternScanner, Scanner>(module, "PatternScanner")
      .def("__init__", [](PatternScanner* self, Classifier classifier, CharTable<u8> classes, u8 words,
                          u8 most_digits, bool contractions, bool whole_final_space) {
        require(words <= static_cast<u8>(PatternScanner::Words::kByCase), "bad scanner");
        new (self)
            PatternScanner(classifier, classes,
                           {PatternScanner::Words{words}, most_digits, contractions, whole_final_space});
      });

  nb::class_<Step>(module, "Step");
  nb::class_<AddedTokens, Step>(module, "AddedTokens")
      .def(nb::init<Classifier, Table<u64>, Table<u32>, Table<u8>, Table<u8>, CharTable<u8>>());
  nb::class_<UnicodeForm, Step>(module, "UnicodeForm").def(nb::init<CharTable<u32>, Strings, PairTable>());
  nb::class_<Prefix, Step>(module, "Prefix").def(nb::init<Table<u8>>());
  nb::class_<ClassSplit, Step>(module, "ClassSplit").def(nb::init<Classifier, CharTable<u8>, Table<u8>>());
  nb::class_<CachedWords, Step>(module, "CachedWords")
      .def(nb::init<std::shared_ptr<Scanner>>(), nb::arg().none());
  nb::class_<ByteBpe, Step>(module, "ByteBpe")
      .def("__init__", [](ByteBpe* self, Merger merger, WordTable words, Table<u32> byte_ids,
                          CharTable<u32> char_ranks, Table<u32> head_claims, Table<u32> tail_claims,
                          u32 unknown, bool fuse_unknown) {
        new (self)
            ByteBpe(merger, words, {byte_ids, char_ranks, head_claims, tail_claims}, unknown, fuse_unknown);
      });
  module.def("cache_bytes", WordCache::bytes_in_use);
}

}  // namespace piecework
