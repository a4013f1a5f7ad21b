#pragma once

// See, check and choose a RoPE configuration. Needs Eigen.

#include "fastrope/analysis/basis.hpp"
#include "fastrope/analysis/bounds.hpp"
#include "fastrope/analysis/diagnostics.hpp"
#include "fastrope/analysis/recommend.hpp"
#include "fastrope/analysis/search.hpp"
#include "fastrope/analysis/signal_entropy.hpp"
#include "fastrope/analysis/spectrum.hpp"
#include "fastrope/analysis/usage.hpp"
#include "fastrope/fastrope.hpp"
