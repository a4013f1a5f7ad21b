#pragma once

namespace fastrope::detail {

/// Two registers, or two twins, that act as one vector of twice the lanes.
template <class Half>
struct Twin {
  Half low;
  Half high;
};

}  // namespace fastrope::detail
