#pragma once

namespace fastrope::detail {

/// Two registers, or two twins, that act as one vector of twice the lanes.
template <class Half>
struct Twin {
  Half low;
  Half high;
};

/// How channels lie in lanes: as in memory, or with each two registers holding the even ones and
/// the odd ones. 16-bit floats convert to and from the latter with shifts and masks alone.
enum class Order { memory, even_odd };

}  // namespace fastrope::detail
