#pragma once

#include <vector>

#include <fastrope/hf_config.hpp>

#include "support/cases.hpp"

namespace fastrope::test {

/// Each is recorded as its kind and the arguments of the function of that name.
inline std::vector<Segment> segments_of(const Json& recorded) {
  std::vector<Segment> segments;
  for (const Json& part : recorded) {
    if (part[0] == "text") segments.push_back(Segment::text(part[1]));
    if (part[0] == "audio") segments.push_back(Segment::audio(part[1]));
    if (part[0] == "image") segments.push_back(Segment::image(part[1], part[2]));
    if (part[0] == "video")
      segments.push_back(Segment::video(part[1], part[2], part[3], part[4], part[5]));
  }
  return segments;
}

}  // namespace fastrope::test
