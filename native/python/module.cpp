// The extension module. Its stub, src/piecework/engine/_native.pyi, documents it.
#include "python/casters.hpp"

NB_MODULE(_native, module) {
  nb::set_leak_warnings(false);  // a daemon thread may still hold a tokenizer at exit
  piecework::bind_tables(module);
  piecework::bind_steps(module);
  piecework::bind_texts(module);
  piecework::bind_calls(module);
  piecework::bind_fast_path(module);
  piecework::bind_pieces(module);
  piecework::bind_training(module);
}
