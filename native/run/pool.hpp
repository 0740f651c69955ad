// The process's one pool of helper threads. They start when needed, leave when idle, and are forgotten in a
// forked child, which starts its own.
#pragma once

#include <functional>

#include "base/types.hpp"

namespace piecework {

// Throws when the work should stop. Loops call it every so often.
using Pulse = std::function<void()>;

// Runs `work` here and on up to `threads - 1` helpers, and returns once all have left it. A helper that is
// busy may never come, so `work` must take tasks from a shared list until none are left.
//
// `interrupt` is called on this thread alone, about twenty times a second. The first exception from it or
// from `work` makes every pulse throw, and is then rethrown here.
void run_together(size_t threads, const std::function<void(const Pulse&)>& work, const Pulse& interrupt);

}  // namespace piecework
