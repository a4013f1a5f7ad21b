#pragma once

#include <string>

namespace fastrope {

/// Names a known model type or GGUF architecture, by whose rules a reader takes an unknown one.
struct Like {
  std::string name;
};

}  // namespace fastrope
